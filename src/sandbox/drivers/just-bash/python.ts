import { readFileSync } from "node:fs";
import { bytesOutput, type Command, defineCommand, textOutput, unsafeBytesFromLatin1 } from "just-bash";
import { PYTHON_HOOK_FILE } from "../../layout.js";
import { JUST_BASH_PYTHON_FILE_BYTES } from "../../limits.js";
import { reportUnsupported } from "./unsupported.js";

const readSiblingFile = (name: string) => readFileSync(new URL(name, import.meta.url), "utf8");
const LAUNCHER_SOURCE = readSiblingFile("launcher.py");
const PYTHON_311_EMULATION = {
  python311: readSiblingFile("python311.py"),
  additions: readSiblingFile("python-additions.txt"),
};

/** Wraps `python` or `python3`: passes the command line to launcher.py, and decodes its output to the exact bytes. */
export function createPythonCommand(name: string): Command {
  return defineCommand(name, async (args, { origCommand, exportedEnv, cwd }) => {
    if (!origCommand) throw new Error("just-bash has no Python");
    const request = {
      ...PYTHON_311_EMULATION,
      args,
      cwd,
      env: exportedEnv ?? {},
      hook: PYTHON_HOOK_FILE,
      maxFileBytes: JUST_BASH_PYTHON_FILE_BYTES,
    };
    // A JSON string is also a valid Python string. It puts the launcher on one line, so just-bash cannot change its indentation.
    const launcher = `compile(${JSON.stringify(LAUNCHER_SOURCE)}, "<launcher>", "exec")`;
    const scope = `{"wrapper": globals(), "request": json.loads(${JSON.stringify(JSON.stringify(request))})}`;
    const { stdout, stderr, exitCode } = await origCommand(["-c", `exec(${launcher}, ${scope})`]);
    const bytes = decodeLauncherOutput(stdout);
    const text = bytes.toString();
    // If output that is passed as bytes is redirected, the shell computes the wrong length for its text. Valid UTF-8 is therefore passed as text.
    const output = Buffer.from(text).equals(bytes)
      ? textOutput(text)
      : bytesOutput(unsafeBytesFromLatin1(bytes.toString("latin1")));
    return { ...output, stderr: decodeLauncherOutput(stderr).toString(), exitCode };
  });

  /** A line with the prefix \x1e is base64 output, and one with \x1f names an unsupported feature. Other lines bypassed the launcher. */
  function decodeLauncherOutput(lines: string): Buffer {
    const chunks = lines.split(/(?<=\n)/).map((line) => {
      if (line.startsWith("\x1e")) return Buffer.from(line.slice(1), "base64");
      if (!line.startsWith("\x1f")) return Buffer.from(line);
      reportUnsupported(line.slice(1).trimEnd());
      return Buffer.alloc(0);
    });
    return Buffer.concat(chunks);
  }
}
