import { type CommandNode, type PipelineNode, parse, type StatementNode, type WordNode } from "just-bash";

export type ShellNode = StatementNode | PipelineNode | CommandNode | WordNode["parts"][number];

const BUILTINS = new Set(
  `: . [ alias break builtin cd command continue declare echo eval exec exit export false getopts hash let local mapfile
  popd printf pushd pwd read readarray readonly return set shift shopt source test true type typeset unset wait`.split(
    /\s+/,
  ),
);

export const isBuiltin = (name: string) => BUILTINS.has(name);

/** Visits every node under `root` in post-order, so nodes that `visit` adds are not visited. */
export function walkAst(root: unknown, visit: (node: ShellNode) => void): void {
  if (typeof root !== "object" || root === null) return;
  for (const child of Object.values(root)) walkAst(child, visit);
  if ("type" in root) visit(root as ShellNode);
}

/** Returns undefined if `word` contains an expansion. */
export function getLiteralText(word: Pick<WordNode, "parts"> | null | undefined): string | undefined {
  const texts = word?.parts.map((part) => {
    if (part.type === "DoubleQuoted") return getLiteralText(part);
    return part.type === "Literal" || part.type === "SingleQuoted" || part.type === "Escaped" ? part.value : undefined;
  });
  return texts?.includes(undefined) ? undefined : texts?.join("");
}

export function createStatement(...commands: CommandNode[]): StatementNode {
  return {
    type: "Statement",
    pipelines: [{ type: "Pipeline", commands, negated: false }],
    operators: [],
    background: false,
  };
}

export const parseStatements = (text: string): StatementNode[] => parse(text).statements;

export function parseCommand(text: string): CommandNode {
  const command = parseStatements(text)[0]?.pipelines[0]?.commands[0];
  if (!command) throw new Error(`${text} is not a command`);
  return command;
}

/** Parses `text` as one word. If it is a command substitution, `args` are appended to the inner command. */
export function parseWord(text: string, args: WordNode[] = []): WordNode {
  const command = parseCommand(text);
  if (command.type !== "SimpleCommand" || !command.name) throw new Error(`${text} is not a word`);
  walkAst(command.name, (node) => {
    if (node.type === "SimpleCommand") node.args.push(...args);
  });
  return command.name;
}
