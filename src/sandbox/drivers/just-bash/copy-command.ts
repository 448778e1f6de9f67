import { type Command, defineCommand } from "just-bash";

/** Wraps `cp` or `mv`. If the target is `out/` and that directory does not exist, just-bash would write a file named `out`. */
export function createCopyCommand(name: string): Command {
  return defineCommand(name, async (args, { origCommand, fs, cwd }) => {
    if (!origCommand) throw new Error(`just-bash has no ${name}`);
    const [source = "", target = ""] = args.slice(-2);
    const isDirectory = async (path: string) =>
      (await fs.stat(fs.resolvePath(cwd, path)).catch(() => undefined))?.isDirectory;
    if (!target.endsWith("/") || (await isDirectory(target)) || (await isDirectory(source))) return origCommand(args);
    return { stdout: "", stderr: `${name}: cannot create '${target}': Not a directory\n`, exitCode: 1 };
  });
}
