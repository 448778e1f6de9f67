export type Language = "python" | "javascript" | "shell";

export function detectLanguage(path: string, text = ""): Language | undefined {
  const shebang = text.startsWith("#!") ? (text.slice(0, 100).split("\n")[0] ?? "") : "";
  if (path.endsWith(".py") || shebang.includes("python")) return "python";
  if (/\.[cm]?[jt]sx?$/.test(path) || shebang.includes("node")) return "javascript";
  return /\.(?:sh|bash|zsh)$/.test(path) || /\b(?:ba|z)?sh\b/.test(shebang) ? "shell" : undefined;
}

/** Whether the file is in a supported language, or has a `#!` line. */
export function isScript(path: string, text: string): boolean {
  return text.startsWith("#!") || detectLanguage(path, text) !== undefined;
}
