/** Splits `allowed-tools` into entries such as `Bash(git status:*)`. Returns undefined unless `value` has only strings. */
export function parseAllowedTools(value: unknown): string[] | undefined {
  const parts = [value].flat();
  return parts.every((part) => typeof part === "string") ? parts.flatMap(splitOutsideParentheses) : undefined;
}

function splitOutsideParentheses(text: string): string[] {
  const entries = [""];
  let depth = 0;
  for (const character of text) {
    if (character === "(") depth += 1;
    if (character === ")") depth -= 1;
    if (depth <= 0 && /[\s,]/.test(character)) entries.push("");
    else entries[entries.length - 1] += character;
  }
  return entries.filter((entry) => entry !== "");
}
