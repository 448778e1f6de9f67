import { type Command, defineCommand, latin1FromBytes, type ResolvedCommandContext } from "just-bash";
import { quoteShellWord } from "../../../base/escape.js";

const SYSTEM_PROGRAM = /^(?:\/usr(?:\/local)?)?\/bin\/([^/]+)$/;

/**
 * Creates the helper commands that run a file according to its `#!` line. rewrite.ts turns `./run.py a` into `run-file ./run.py a`,
 * and `$NAME a` into `$(if-file $? $NAME) $NAME a`, whose first word expands to `run-file` or to nothing.
 */
export function createShebangCommands(): Command[] {
  return [
    defineCommand("run-file", runFile),
    defineCommand("env", runEnv),
    defineCommand("if-file", async ([status, name = ""], context) => ({
      stdout: (await findCommandFile(name, context)) ? "run-file" : "",
      stderr: "",
      // Preserve `$?`, which the command's arguments may still read.
      exitCode: Number(status),
    })),
  ];
}

/** Resolves the command `name` to a file. Returns undefined if it is not on the PATH, or is one of just-bash's own programs. */
async function findCommandFile(name: string, { fs, cwd, env }: ResolvedCommandContext): Promise<string | undefined> {
  if (name.includes("/")) return name;
  for (const directory of env.get("PATH")?.split(":") ?? []) {
    const path = fs.resolvePath(cwd, `${directory || "."}/${name}`);
    const stats = await fs.stat(path).catch(() => undefined);
    if (stats?.isFile) return SYSTEM_PROGRAM.test(path) ? undefined : path;
  }
  return undefined;
}

async function runFile([name = "", ...args]: string[], context: ResolvedCommandContext) {
  const { fs, cwd } = context;
  const createFailure = (message: string, exitCode: number) => ({
    stdout: "",
    stderr: `bash: ${name}: ${message}\n`,
    exitCode,
  });
  const file = (await findCommandFile(name, context)) ?? name;
  const path = fs.resolvePath(cwd, file);
  const builtInName = SYSTEM_PROGRAM.exec(path)?.[1];
  if (builtInName) return execCommand([builtInName, ...args], context);
  if (!(await fs.exists(path))) return createFailure("No such file or directory", 127);
  const stats = await fs.stat(path);
  if (!stats.isFile || !(stats.mode & 0o111)) return createFailure("Permission denied", 126);

  // As on Linux, everything after the interpreter is one argument, and a carriage return is part of the line.
  const shebangMatch = /^#![ \t]*([^ \t\n]+)[ \t]*([^\n]*?)[ \t]*(?:\n|$)/.exec(await fs.readFile(path));
  const [, interpreter = "/bin/bash", argument] = shebangMatch ?? [];
  const program = SYSTEM_PROGRAM.exec(interpreter)?.[1];
  if (!program) return createFailure(`${interpreter}: bad interpreter: No such file or directory`, 127);
  return execCommand([program, ...(argument ? [argument] : []), file, ...args], context);
}

/** Replaces just-bash's `env NAME=value command`, which exports nothing, bypasses `rewriteScript`, and has no `-S`. */
async function runEnv(rawArgs: string[], context: ResolvedCommandContext) {
  const args = rawArgs[0]?.startsWith("-S")
    ? [...(rawArgs[0].slice(2).match(/[^ \t]+/g) ?? []), ...rawArgs.slice(1)]
    : rawArgs;
  const commandIndex = args.findIndex((arg) => !/^\w+=/.test(arg));
  if (context.origCommand && (args[commandIndex] ?? "-").startsWith("-")) return context.origCommand(args);
  return execCommand(args.slice(commandIndex), context, args.slice(0, commandIndex));
}

async function execCommand(words: string[], context: ResolvedCommandContext, extraAssignments: string[] = []) {
  const { cwd, exec, exportedEnv = {}, stdin } = context;
  if (!exec) throw new Error("just-bash cannot start a command here");
  const assignments = [...Object.entries(exportedEnv).map((pair) => pair.join("=")), ...extraAssignments];
  const script = `export ${assignments.map(quoteShellWord).join(" ")} >/dev/null; ${words.map(quoteShellWord).join(" ")}`;
  return exec(script, { cwd, stdin: latin1FromBytes(stdin), stdinKind: "bytes" });
}
