import { type Command, defineCommand, latin1FromBytes, parse } from "just-bash";
import { quoteShellWord } from "../../../base/escape.js";
import { findBashOnlySyntax } from "./posix.js";
import { reportUnsupported } from "./unsupported.js";

interface Invocation {
  /** Which of the option letters c, n and s are present. */
  modes: string;
  /** `set` commands for the other options. */
  setup: string;
  operands: string[];
}

const IGNORED_OPTIONS = ["--login", "--noprofile", "--norc"];

/** Wraps `bash` or `sh`. just-bash's built-in versions accept no option except a single `-c`. */
export function createBashCommand(name: string): Command {
  return defineCommand(name, async (args, { origCommand, fs, cwd, stdin }) => {
    if (!origCommand) throw new Error(`just-bash has no ${name}`);
    const createFailure = (message: string, exitCode: number) => ({
      stdout: "",
      stderr: `${name}: ${message}\n`,
      exitCode,
    });
    const invocation = parseOptions(args);
    if (typeof invocation === "string") return createFailure(invocation, 2);
    const { modes, setup, operands } = invocation;

    const [firstOperand, ...rest] = operands;
    let source: string | undefined;
    let positionals = operands;
    if (modes.includes("c")) {
      if (firstOperand === undefined) return createFailure("-c: option requires an argument", 2);
      [source, positionals] = [firstOperand, rest.length > 0 ? rest : [name]];
    } else if (firstOperand === undefined || modes.includes("s")) {
      [source, positionals] = [Buffer.from(latin1FromBytes(stdin), "latin1").toString(), [name, ...operands]];
    } else {
      source = await fs.readFile(fs.resolvePath(cwd, firstOperand)).catch(() => undefined);
      if (source === undefined) return createFailure(`${firstOperand}: No such file or directory`, 127);
    }

    const bashOnlySyntax = name === "sh" && hasValidSyntax(source) && findBashOnlySyntax(parse(setup + source));
    if (bashOnlySyntax) reportUnsupported(`a true sh, where bash's ${bashOnlySyntax} does not work`);
    // `-n` is `set -n`: the text is parsed, and nothing runs.
    return origCommand(["-c", `${setup}${modes.includes("n") ? "set -n; " : ""}${source}`, ...positionals]);
  });
}

/** Returns an error message if an option is invalid. */
function parseOptions(args: string[]): Invocation | string {
  const invocation = { modes: "", setup: "", operands: [...args] };
  const { operands } = invocation;
  while (/^[-+]/.test(operands[0] ?? "")) {
    const option = operands.shift() ?? "";
    if (option === "--" || option === "-") break;
    if (IGNORED_OPTIONS.includes(option)) continue;
    if (option.startsWith("--")) reportUnsupported(`the shell's option ${option}`);
    if (!/^.[a-zA-Z]+$/.test(option)) return `${option}: invalid option`;
    for (const letter of option.slice(1)) {
      if ("cns".includes(letter)) invocation.modes += letter;
      else if (letter === "o")
        invocation.setup += `set ${option[0]}o ${quoteShellWord(operands.shift() ?? "")} || exit 2; `;
      else if ("aefuvxCE".includes(letter)) invocation.setup += `set ${option[0]}${letter}; `;
      else if (letter !== "l") reportUnsupported(`the shell's option -${letter}`);
    }
  }
  return invocation;
}

function hasValidSyntax(source: string): boolean {
  try {
    parse(source);
    return true;
  } catch {
    return false;
  }
}
