const OPTION_BY_LETTER = new Map(Object.entries({ e: "errexit", u: "nounset", n: "noexec", c: "command", s: "stdin" }));

/** Applies the leading options of `set` or `bash` to `options`, and returns the remaining arguments. */
export function applyOptions(args: readonly string[], options: Set<string>): string[] {
  const rest = [...args];
  while (/^[-+]/.test(rest[0] ?? "")) {
    const flag = rest.shift() ?? "";
    if (flag === "--" || flag === "-") break;
    if (flag === "--version" || flag === "--help") options.add("noexec");
    for (const letter of flag.startsWith("--") ? "" : flag.slice(1)) {
      const name = (letter === "o" || letter === "O" ? rest.shift() : OPTION_BY_LETTER.get(letter)) ?? letter;
      options[flag.startsWith("-") ? "add" : "delete"](name);
    }
  }
  return rest;
}
