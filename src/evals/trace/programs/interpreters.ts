import { applyOptions } from "../shell/options.js";
import type { Shell } from "../shell/state.js";
import type { ExitStatus } from "../trace.js";
import { resolvePath } from "../unknown.js";
import { type ProgramHandler, parseLeadingOptions } from "./arguments.js";
import { buildSearchPath, findModule } from "./python-modules.js";
import { runCode, runFile } from "./scripts.js";

/** Python modules that inspect a file without running it. The profilers do run it. */
const NON_EXECUTING_MODULES =
  /^(py_compile|compileall|ast|dis|tokenize|json\.tool|pip|venv|zipfile|pyflakes|flake8|black|mypy)$/;
const PROFILER_MODULES = /^(cProfile|profile)$/;

/** Returns the handler that parses the command line of the interpreter `name`, and runs the file or code it specifies. */
export function findInterpreterHandler(name: string): ProgramHandler | undefined {
  if (/^(python|pypy)[\d.]*$/.test(name)) return runPython;
  if (/^(ba|da|z)?sh$/.test(name)) return (args, shell) => runShell(name, args, shell);
  if (/^(node|nodejs|tsx|bun)$/.test(name)) return runNode;
  return /^(ruby|perl|php|Rscript|lua)$/.test(name) ? runOtherInterpreter : undefined;
}

function runPython(argv: string[], shell: Shell): ExitStatus {
  const { options, rest } = parseLeadingOptions(argv, "-W -X --check-hash-based-pycs", "-c -m");
  if (["-V", "--version", "-h", "--help"].some((flag) => options.has(flag))) return 0;
  const code = options.get("-c");
  if (code !== undefined) return runCode({ language: "python", args: rest }, code, shell);
  const module = options.get("-m");
  if (module !== undefined) return runModule(module, rest, shell);
  const [file = "-", ...args] = rest;
  return runFile({ language: "python", file, args }, shell);
}

function runModule(module: string, args: string[], shell: Shell): ExitStatus {
  const { trace, cwd } = shell;
  const moduleFile = findModule(module, buildSearchPath(cwd, shell), trace.disk, "__main__");
  if (moduleFile) return runFile({ language: "python", file: moduleFile, args }, shell);
  if (PROFILER_MODULES.test(module)) return runPython(parseLeadingOptions(args, "-o -s").rest, shell);
  if (trace.output.includes(`No module named ${module}\n`)) return 1;
  const paths = args.map((arg) => resolvePath(cwd, arg));
  for (const path of paths) if (trace.disk.mounts.contains(path)) trace.read.add(path);
  if (!NON_EXECUTING_MODULES.test(module)) {
    const candidatePaths = [`${module.replaceAll(".", "/")}.py`, ...paths].join(" ");
    const isMissing = /No module named|Error while finding module/.test(trace.output) && !args.length;
    if (!isMissing || trace.disk.mayContainCopies)
      trace.recordUntraced("code", candidatePaths, `python -m ${module} may have run the script`);
  }
  trace.hasOtherOutputSource = true;
  trace.disk.hasUnknownFiles = true;
  return {};
}

function runShell(name: string, argv: string[], shell: Shell): ExitStatus {
  const options = new Set(name === "sh" || name === "dash" ? ["posix"] : []);
  const rest = applyOptions(argv, options);
  if (options.has("noexec")) return {};
  const [first = "-", ...args] = options.has("stdin") ? ["-", ...rest] : rest;
  if (!options.has("command")) return runFile({ language: "shell", file: first, args, options }, shell);
  return runCode({ language: "shell", file: args[0], args: args.slice(1), options }, first, shell);
}

function runNode(argv: string[], shell: Shell): ExitStatus {
  const { options, rest } = parseLeadingOptions(
    argv,
    "-r --require --import --loader --input-type",
    "-e --eval -p --print",
  );
  if (["-c", "--check", "-v", "--version", "-h", "--help"].some((flag) => options.has(flag))) return {};
  const preloaded = options.get("-r") ?? options.get("--require") ?? options.get("--import");
  if (preloaded) shell.trace.recordUntraced("code", preloaded, "node may have preloaded the script");
  const code = ["-e", "--eval", "-p", "--print"].map((flag) => options.get(flag)).find(Boolean);
  if (code !== undefined) return runCode({ language: "javascript", args: rest }, code, shell);
  const [file = "-", ...args] = rest;
  const omitsExtension = shell.trace.disk.getEntryKind(resolvePath(shell.cwd, `${file}.js`)) === "file";
  return runFile({ language: "javascript", file: omitsExtension ? `${file}.js` : file, args }, shell);
}

/** The flags of these interpreters are not modelled, so only a plain `ruby script.rb` is traced. */
function runOtherInterpreter(argv: string[], shell: Shell): ExitStatus {
  const [file = "-", ...args] = argv;
  if (!/^-./.test(file)) return runFile({ language: "other", file, args }, shell);
  return runCode({ language: "other", args }, argv.join(" "), shell);
}
