import { type Command, defineCommand, parse, serialize } from "just-bash";
import { propagateExitStatus } from "./errexit.js";
import { rewriteScript } from "./rewrite.js";

/**
 * Creates the commands `rewrite-text` and `rewrite-file`, which rewrite.ts applies to the operands of `eval` and `source`. Each
 * receives `$?` as its first argument and exits with it, so that `$?` is preserved. `rewrite-file` does not change the sourced
 * file: it stores the rewritten text in `readOverrides`, and the next read of that path returns that text.
 */
export function createNestedSourceCommands(readOverrides: Map<string, string>): Command[] {
  return [
    defineCommand("rewrite-text", async ([status, ...words]) => ({
      stdout: rewriteSource(words.join(" ")),
      stderr: "",
      exitCode: Number(status),
    })),
    defineCommand("rewrite-file", async ([status, name = ""], { fs, cwd }) => {
      const path = fs.resolvePath(cwd, name);
      const text = await fs.readFile(path).catch(() => undefined);
      if (text !== undefined) readOverrides.set(path, rewriteSource(text));
      return { stdout: name, stderr: "", exitCode: Number(status) };
    }),
  ];
}

function rewriteSource(text: string): string {
  try {
    const script = parse(text);
    const originalSource = serialize(script);
    rewriteScript(script);
    propagateExitStatus(script.statements, "(exit $?)");
    const rewrittenSource = serialize(script);
    return rewrittenSource === originalSource ? text : rewrittenSource;
  } catch {
    // The shell reports the syntax error when it parses the text itself.
    return text;
  }
}
