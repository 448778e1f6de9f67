import { posix } from "node:path";
import { parser } from "@lezer/python";
import { computePosition } from "../../../base/text.js";
import { isTopLevelModuleInContainer } from "../../../platform/python-modules.js";
import { createChildState, DISCARDED, Jump, runInSubshell, type Shell } from "../shell/state.js";
import type { ExitStatus } from "../trace.js";
import { createDerivedText, resolvePath, UNKNOWN } from "../unknown.js";
import type { SourceCode } from "./arguments.js";
import { buildSearchPath, findModule, type ImportedModule, parseImportedModules } from "./python-modules.js";
import { didRaiseBetween } from "./python-traceback.js";
import { listChildren, type PythonNode, PythonValues } from "./python-values.js";

const STARTS_PROGRAM = /^(subprocess\.(run|call|check_call|check_output|Popen|getoutput)|os\.(system|popen))$/;
/** Other ways to run code, which are not traced. */
const UNTRACED_EXECUTION =
  /\b(exec\w*|eval|spawn\w*|__import__|import_module|run_module|Popen|check_\w+|system|get_ipython)$/;
const ALIASED_EXECUTION = /^\s*[!%]|\bfrom (subprocess|runpy) import|\bimport (subprocess|runpy|os) as/m;
const EXITS = /\b_?(exit|quit|SystemExit|parse_args)\b/;
const CANNOT_RAISE = /^(sys\.path\.\w+|print|str|Path|os\.path\.\w+)$/;
/** Nodes whose children may not be executed. */
const CONDITIONAL = /^(If|For|While|Try|Match)Statement$|^(Conditional|Lambda)Expression$|Comprehension|Definition$/;

/** Traces Python `code` far enough to find the files that it imports and the programs that it starts. */
export function tracePython(code: SourceCode, shell: Shell): ExitStatus {
  return new PythonProgram(code, shell).traceProgram();
}

class PythonProgram {
  private readonly code: SourceCode;
  private readonly shell: Shell;
  private readonly values: PythonValues;
  private readonly searchPath: string[];
  /** The bodies of the functions for which no call has been traced yet, by name. */
  private readonly uncalledFunctions = new Map<string, PythonNode>();
  private mayExit: boolean;
  /** The program imports a module that contains an exit call, so calling any function may end the program. */
  private importsExit = false;
  /** Code that can raise an exception has run since `runIfReached` last started a program or an import. */
  private mayHaveRaised = false;
  private mayHaveReturned = false;
  /** The line range of the current top-level statement. */
  private lines = { first: 0, last: 0 };
  /** The last line that the program is known to have reached. */
  private reachedLine = 0;

  constructor(code: SourceCode, shell: Shell) {
    this.code = code;
    this.shell = shell;
    this.values = new PythonValues(code.text);
    if (code.path) this.values.names.set("__file__", code.path);
    this.searchPath = buildSearchPath(code.path ? posix.dirname(code.path) : shell.cwd, shell);
    this.mayExit = EXITS.test(code.text);
  }

  traceProgram(): ExitStatus {
    const { trace } = this.shell;
    const tree = parser.parse(this.code.text);
    if (ALIASED_EXECUTION.test(this.code.text)) this.recordUntracedCode();
    this.mayHaveRaised = /(Syntax|Indentation|Name)Error/.test(trace.output);
    for (const cursor = tree.cursor(); cursor.next(); ) this.mayHaveRaised ||= cursor.type.isError;
    const initialStartCount = trace.started.size;
    for (const statement of listChildren(tree.topNode)) {
      const getLineNumber = (offset: number) => computePosition(this.code.text, offset).line;
      this.lines = { first: getLineNumber(statement.from), last: getLineNumber(statement.to - 1) };
      this.visit(statement, true);
    }
    for (const body of this.uncalledFunctions.values()) this.visit(body, false);
    const isFullyTraced =
      !this.mayExit && trace.started.size === initialStartCount && trace.untracedExecutions.length === 0;
    if (this.code.isImported) return {};
    if ((this.mayHaveRaised || !isFullyTraced) && this.hasRaised()) return 1;
    return isFullyTraced ? 0 : {};
  }

  /** `isCertain` is false if `node` may not be executed, as in a branch or a loop body. */
  private visit(node: PythonNode, isCertain: boolean): void {
    const { values } = this;
    const parts = listChildren(node);
    if (node.name === "ImportStatement") {
      for (const module of parseImportedModules(values.getText(node))) this.traceImport(module, isCertain);
      return;
    }
    if (node.name === "FunctionDefinition" && isCertain) {
      this.uncalledFunctions.set(values.getText(node.getChild("VariableName")), node.getChild("Body") ?? node);
      return;
    }
    const isMain = /^if __name__ == ["']__main__["']/.test(values.getText(node)) && node.name === "IfStatement";
    if (isMain && this.code.isImported) return;
    const isShortCircuit = parts.some(({ name }) => name === "and" || name === "or");
    const isConditional = (CONDITIONAL.test(node.name) && !isMain) || isShortCircuit;
    if (node.name === "ForStatement") values.names.delete(values.getText(parts[1]));
    for (const part of parts) this.visit(part, isCertain && !isConditional);

    if (node.name === "CallExpression") this.visitCall(node, isCertain);
    else if (node.name === "ReturnStatement") this.mayHaveReturned = true;
    else if (
      /^(Raise|Assert)Statement$|^(Binary|Member)Expression$/.test(node.name) &&
      node.parent?.name !== "CallExpression"
    )
      this.mayHaveRaised ||= values.evaluate(node) === UNKNOWN && values.getText(node) !== "sys.path";
    else if (/^(Assign|Update)Statement$/.test(node.name)) {
      const isUnconditionalAssignment = isCertain && node.name === "AssignStatement";
      this.mayHaveRaised ||= values.evaluate(parts.at(-1)) === UNKNOWN;
      values.names.set(values.getText(parts[0]), isUnconditionalAssignment ? values.evaluate(parts.at(-1)) : UNKNOWN);
    }
  }

  private visitCall(node: PythonNode, isCertain: boolean): void {
    const { values, shell } = this;
    const name = values.getText(node.firstChild);
    const args = values.parseArguments(node);
    const path = resolvePath(shell.cwd, values.evaluateString(args.get(name === "sys.path.insert" ? 1 : 0)));
    const body = isCertain ? this.uncalledFunctions.get(name) : undefined;
    if (body) {
      this.uncalledFunctions.delete(name);
      this.visit(body, true);
    } else if (/^sys\.path\.(insert|append)$/.test(name)) this.searchPath.unshift(path);
    else if (name === "os.chdir") shell.cwd = isCertain ? path : UNKNOWN;
    else if (name === "runpy.run_path") {
      this.runIfReached(isCertain, () => shell.run.program(["python3", path], shell));
    } else if (STARTS_PROGRAM.test(name)) {
      this.runIfReached(isCertain, () => this.startSubprocess(name, args));
    } else if (UNTRACED_EXECUTION.test(name)) this.recordUntracedCode();
    else if (shell.trace.disk.mounts.contains(path)) {
      if (/(^|\.)(open|Path|read\w*)$/.test(name)) shell.trace.read.add(path);
      shell.trace.disk.mayContainCopies ||= !CANNOT_RAISE.test(name);
      if (/copy|link/.test(name))
        shell.trace.disk.writtenFiles.set(
          resolvePath(shell.cwd, values.evaluateString(args.get(1))),
          createDerivedText(path),
        );
    } else if (name === "open" && /[wax]/.test(values.evaluateString(args.get(1) ?? args.get("mode"))))
      shell.trace.disk.write(path, createDerivedText(this.code.text));
    if (body || CANNOT_RAISE.test(name)) return;
    this.mayHaveRaised = true;
    this.mayExit ||= this.importsExit;
  }

  private startSubprocess(name: string, args: Map<string | number, PythonNode>): void {
    const { values, shell } = this;
    const command = values.evaluate(args.get(0) ?? args.get("args"));
    const usesShell = /system|popen|getoutput/.test(name) || values.getText(args.get("shell")) === "True";
    const cwd = args.has("cwd") ? resolvePath(shell.cwd, values.evaluateString(args.get("cwd"))) : shell.cwd;
    const words = usesShell ? ["sh", "-c", [command].flat()[0] ?? ""] : [command].flat();
    if (shell.trace.disk.getEntryKind(cwd) !== "directory" || name.endsWith("open")) {
      if (shell.trace.choose()) return;
    }
    const changes = { ...createChildState(shell, []), cwd, stdout: DISCARDED, stderr: DISCARDED };
    runInSubshell(shell, changes, (subshell) => shell.run.program(words, subshell));
  }

  private traceImport({ name, isRequired }: ImportedModule, isCertain: boolean): void {
    const { trace } = this.shell;
    const file = findModule(name, this.searchPath, trace.disk, "__init__");
    const [topLevelName = ""] = name.split(".");
    const isReportedMissing = trace.output.includes(`No module named '${topLevelName}'`);
    if (file) {
      this.runIfReached(isCertain && !isReportedMissing, () => this.code.load(file));
      this.importsExit ||= EXITS.test(trace.disk.read(file));
    } else if (!isTopLevelModuleInContainer(topLevelName) && isRequired && !isReportedMissing) {
      trace.recordUntraced(
        "path",
        `${UNKNOWN}/${name.replaceAll(".", "/")}.py`,
        "Python imports a module with the script's name from an unknown directory",
      );
    }
    this.mayHaveRaised ||= isRequired && !/^(sys|os|re|json|csv|pathlib|subprocess|runpy)$/.test(topLevelName);
  }

  /** Calls `start` if execution reaches this statement. Throws `Jump` if the program ends before it. */
  private runIfReached(isCertain: boolean, start: () => void): void {
    const { trace } = this.shell;

    if (this.mayHaveRaised && (isCertain || this.shell.stderr.isVisible) && this.hasRaised()) throw new Jump("exit", 1);
    if (this.mayHaveRaised && this.mayExit && isCertain && trace.choose()) throw new Jump("exit", {});
    this.reachedLine = this.lines.first;
    if (isCertain && !this.mayHaveReturned) {
      this.mayHaveRaised = false;
      start();
      return;
    }
    for (const script of trace.captureStarts(start))
      trace.recordUntraced("path", script, "Python starts the script only conditionally");
  }

  private hasRaised(): boolean {
    return didRaiseBetween(this.reachedLine, this.lines.last, this.code, this.shell);
  }

  private recordUntracedCode(): void {
    const { trace, cwd } = this.shell;
    trace.recordUntraced(
      "code",
      `${cwd} ${this.code.text}`,
      "the script is named in Python that runs other code dynamically",
    );
  }
}
