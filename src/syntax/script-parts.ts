import type { Span } from "./lines.js";

/** An import statement. The span covers the specifier. */
export interface Import extends Span {
  /** A module name in Python and JavaScript. In shell, a path relative to the script's directory. */
  specifier: string;
  /** The names that a Python `from` imports, any of which may itself be a module. */
  names: string[];
  /** The import is conditional, or the script handles its failure. */
  optional: boolean;
}

/** A call of a named function. The span covers the name. */
export interface FunctionCall extends Span {
  /** The dotted name, such as `urllib.request.urlopen`. It starts with a dot if the receiver is not a name. */
  name: string;
}

/** A simple shell command. */
export interface Command {
  /** The program and its arguments, unquoted. Assignments and wrappers such as `sudo` are omitted. */
  words: (Span & { value: string })[];
}

/** The result of parsing a script. Each list is in source order. */
export interface ScriptParts {
  imports: Import[];
  calls: FunctionCall[];
  commands: Command[];
  /** The offset at which parsing failed, if it did. */
  unreadFrom?: number;
}
