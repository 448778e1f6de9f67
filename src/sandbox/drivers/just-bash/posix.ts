import type { ScriptNode, SimpleCommandNode } from "just-bash";
import { getLiteralText, type ShellNode, walkAst } from "./ast.js";

const BASH_ONLY_NODE_TYPES: Record<string, string> = {
  ConditionalCommand: "[[ ]]",
  ArithmeticCommand: "(( ))",
  CStyleFor: "for (( ))",
  ProcessSubstitution: "<( )",
  BraceExpansion: "{a,b}",
  Substring: "substring expansion",
  PatternReplacement: "pattern replacement",
  CaseModification: "case conversion",
  Indirection: "indirect expansion",
};
const BASH_ONLY_BUILTINS = ["source", "declare", "typeset", "let", "shopt", "mapfile", "readarray", "pushd", "popd"];
const BASH_ONLY_OPERANDS: Record<string, string> = { set: "pipefail", "[": "==", test: "==", echo: "-e" };
const BASH_ONLY_REDIRECTIONS = ["<<<", "&>", "&>>"];

/** Returns the first non-POSIX feature in `script`. just-bash's `sh` is bash, whereas Debian's is dash. */
export function findBashOnlySyntax(script: ScriptNode): string | undefined {
  let feature: string | undefined;
  walkAst(script, (node) => {
    feature ??= BASH_ONLY_NODE_TYPES[node.type] ?? findBashOnlyNodeFeature(node);
  });
  return feature;
}

function findBashOnlyNodeFeature(node: ShellNode): string | undefined {
  if (node.type === "Statement" && /^\s*function\s/.test(node.sourceText ?? "")) return "`function`";
  const redirection =
    "redirections" in node && node.redirections.find(({ operator }) => BASH_ONLY_REDIRECTIONS.includes(operator));
  if (redirection) return redirection.operator;
  return node.type === "SimpleCommand" ? findBashOnlyCommandFeature(node) : undefined;
}

function findBashOnlyCommandFeature({ name, args, assignments }: SimpleCommandNode): string | undefined {
  if (assignments.some(({ array, append }) => array !== null || append)) return "array or += assignment";
  const commandName = getLiteralText(name) ?? "";
  if (BASH_ONLY_BUILTINS.includes(commandName)) return `\`${commandName}\``;
  const operand = args.map(getLiteralText).find((arg) => arg !== undefined && arg === BASH_ONLY_OPERANDS[commandName]);
  return operand && `\`${operand}\``;
}
