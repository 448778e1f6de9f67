import { type Document, isAlias, isMap, isNode, isPair, isScalar, isSeq, type Node, visit } from "yaml";
import { COMMAND_KEYS, DATA_KEY, getEffectiveKey } from "../keys.js";
import { diagnoseCommand } from "./command.js";
import { diagnoseData } from "./data.js";
import { createYamlError, TEXT_CHECKS, type YamlDiagnostic } from "./diagnostic.js";
import { diagnoseKeys, diagnoseMergeKey } from "./keys.js";
import { diagnoseCommas, diagnoseText } from "./text.js";

const PROSE_KEYS = new Set([...TEXT_CHECKS, "prompt", "system", "judge", "ran", "notRan", "succeeded", "read"]);
/** The YAML tags that a case file may use. The parser drops any other tag, or produces a value that JSON cannot represent. */
const SUPPORTED_TAG = /^tag:yaml\.org,2002:(str|int|float|bool|null|map|seq|merge)$/;

/** Finds valid YAML in `document` that silently weakens a check, a prompt or a command. */
export function findYamlDiagnostics(document: Document, text: string): YamlDiagnostic[] {
  const { nodes, aliasTargets } = collectNodes(document);
  const aliasedNodes = new Set(aliasTargets.values());
  const resolveAlias = (node: unknown) => aliasTargets.get(node) ?? node;
  const diagnostics = nodes.flatMap(({ node, key }) => {
    // An alias target is diagnosed under the key where the alias is used.
    const value = resolveAlias(node);
    const items = isAlias(node) && isSeq(value) ? value.items.map(resolveAlias) : [value];
    return [
      diagnoseTagOrAnchor(node, aliasedNodes.has(node)),
      isMap(node) && (diagnoseKeys(node, resolveAlias) ?? diagnoseMergeKey(node, resolveAlias)),
      isSeq(value) && diagnoseCommas(value, key, text),
      (key === DATA_KEY || key === "each") && diagnoseData(value, text),
      ...items.map((item) => isScalar(item) && COMMAND_KEYS.has(key) && diagnoseCommand(item, text)),
      ...items.map((item) => isScalar(item) && PROSE_KEYS.has(key) && diagnoseText(item, key, text)),
    ];
  });
  return diagnostics.filter((diagnostic) => typeof diagnostic === "object");
}

export function getParentKey(ancestors: readonly unknown[]): string | undefined {
  return getEffectiveKey(ancestors.filter(isPair).map(({ key }) => (isScalar(key) ? String(key.value) : "")));
}

/** Returns every node with its effective key, and the target of each alias. Aliases are resolved here, in one pass, because the `yaml` package searches the entire document for each alias. */
function collectNodes(document: Document) {
  const nodes: { node: Node; key: string }[] = [];
  const anchors = new Map<string, Node>();
  const aliasTargets = new Map<unknown, Node | undefined>();
  visit(document, (role, node, ancestors) => {
    if (!isNode(node)) return;
    if (isAlias(node)) aliasTargets.set(node, anchors.get(node.source));
    else if (node.anchor) anchors.set(node.anchor, node);
    nodes.push({ node, key: (role !== "key" && getParentKey(ancestors)) || "" });
  });
  return { nodes, aliasTargets };
}

/** A leading word that starts with `!` or `&` is parsed as a tag or an anchor, not as text. */
function diagnoseTagOrAnchor(node: Node, isAliased: boolean): YamlDiagnostic | undefined {
  const help = "put the text in quotes, or on the lines below a `|`";
  if (node.tag && !SUPPORTED_TAG.test(node.tag)) {
    return createYamlError(
      node,
      `has a "${node.tag.replace("tag:yaml.org,2002:", "!!")}" that YAML parses as a tag and drops`,
      help,
    );
  }
  if (!isScalar(node) || !node.anchor || isAliased || /^[\p{L}\p{N}_][\p{L}\p{N}_.-]*$/u.test(node.anchor))
    return undefined;
  return createYamlError(node, `has an "&${node.anchor}" that YAML parses as an anchor and drops`, help);
}
