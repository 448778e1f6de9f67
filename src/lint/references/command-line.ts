import type { TextContext } from "./text-context.js";

// Detects how the surrounding shell command uses a path. These checks do not depend on the natural language.

const INTERPRETER_NAME =
  /\b(?:python[\d.]*|node|bash|sh|zsh|ruby|perl|pwsh|Rscript|tsx|ts-node|source|(?:uv|deno|bun) run|bun)/;
const ENDS_IN_INTERPRETER = new RegExp(`${INTERPRETER_NAME.source}(?: -[\\w-]+)* ["']?$`);
const INTERPRETER = new RegExp(String.raw`(?:^|[\s;&|(])${ENDS_IN_INTERPRETER.source}`);
const OUTPUT_PREFIX =
  /(?:>|\btee|\btouch|\bmkdir(?: -p)?|\s-o|--out[\w-]*|\b(?:cp|mv)(?: -\w+)? [^\s-]\S* )[ =]?["']?$/;

export function isScriptPath(path: string): boolean {
  return /\.(?:sh|py|[cm]?js|rb)$/.test(path);
}

/** A fast check for a preceding interpreter name. It needs no Markdown parse. */
export function hasInterpreterPrefix(textContext: TextContext): boolean {
  return ENDS_IN_INTERPRETER.test(textContext.textBefore.slice(-100));
}

export function isInterpreterArgument(textContext: TextContext): boolean {
  return hasInterpreterPrefix(textContext) && INTERPRETER.test(textContext.lineBefore);
}

/** Whether a command executes `path`, as opposed to taking it as an argument. */
export function isRun(textContext: TextContext, path: string): boolean {
  const startsCommand =
    path.includes("/") &&
    isScriptPath(path) &&
    /(?:(?:^|\n)[\s>]*(?:\$ )?|&& )$/.test(textContext.textBefore.slice(-40)) &&
    textContext.textKind === "shell";
  return (
    startsCommand ||
    (isInterpreterArgument(textContext) && textContext.textKind !== "code" && textContext.textKind !== "comment")
  );
}

/** Whether `cat`, `cp`, `head` or `less` reads the path. */
export function isRead(textContext: TextContext): boolean {
  return /\b(?:cat|cp|head|less) $/.test(textContext.textBefore.slice(-10)) && textContext.textKind === "shell";
}

/** Whether a command writes the path. */
export function isWritten(textContext: TextContext): boolean {
  if (!OUTPUT_PREFIX.test(textContext.textBefore.slice(-100))) return false;
  // Block quote markers, arrows, tags and placeholders also end in `>`.
  return (
    OUTPUT_PREFIX.test(textContext.lineBefore.replace(/^[\s>]+|[-=]+>|<[^<>\s]*>/g, " ")) &&
    textContext.textKind !== "prose"
  );
}
