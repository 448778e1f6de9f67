import { isMap, isScalar } from "yaml";
import type { SourceFile } from "../skill/source-file.js";
import { type Field, listFields } from "../syntax/fields.js";
import type { Edit } from "./finding.js";
import type { LintedSkill } from "./linted-skill.js";

/**
 * Returns the edits that move the single-line `fields` under `metadata`.
 * They form one fix, because the fields may share a new `metadata:` line.
 */
export function moveUnderMetadata(skill: LintedSkill, fields: Field[]): { moved: Set<Field>; fix: Edit[] } {
  const { entry, frontmatter } = skill;
  const metadata = skill.findField("metadata");
  const isMapOrEmpty = !metadata || metadata.valueSpan === metadata.keySpan || isMap(metadata.node);
  if (!entry || frontmatter?.kind !== "parsed" || !isMapOrEmpty) return { moved: new Set(), fix: [] };

  const existingFields = metadata ? listFields(frontmatter, metadata) : [];
  const existingKeys = new Set(existingFields.map(({ key }) => key));
  const isFlow = isMap(metadata?.node) && metadata.node.flow === true;
  const movableFields = fields.filter(({ key, node, value, keySpan, valueSpan }) => {
    const line = entry.lines.getLineSpanAt(keySpan.start);
    const isSingleLine = keySpan.start === line.start && valueSpan.end <= line.end;
    const isPlain = isScalar(node) && !node.anchor && !node.tag && value !== null;
    // A trailing comment would be lost in a flow map (`{ … }`), so a field that has a comment is not moved into one.
    return isSingleLine && isPlain && !existingKeys.has(key) && !(isFlow && (node.comment || !/^[\w-]+$/.test(key)));
  });
  const insertion =
    metadata && isFlow
      ? createFlowInsertion(movableFields, metadata)
      : createBlockInsertion(entry, movableFields, metadata, existingFields[0]);
  const removals = movableFields.map((field) => ({ ...getLineSpan(entry, field), text: "" }));
  return { moved: new Set(movableFields), fix: [insertion, ...removals] };
}

function createFlowInsertion(fields: Field[], { valueSpan, value }: Field): Edit {
  const pairs = fields.map(({ key, node }) => ` ${key}: ${JSON.stringify(isScalar(node) && node.source)}`);
  const text = pairs.join(",") + (Object.keys(value ?? {}).length > 0 ? "," : " ");
  return { start: valueSpan.start + 1, end: valueSpan.start + 1, text };
}

function createBlockInsertion(
  file: SourceFile,
  fields: Field[],
  metadata: Field | undefined,
  sibling: Field | undefined,
): Edit {
  const indent = " ".repeat(sibling ? file.lines.getPosition(sibling.keySpan.start).column - 1 : 2);
  const lines = fields.map((field) => getLineSpan(file, field));
  const block = lines.map(({ start, end }) => indent + file.text.slice(start, end)).join("");
  const offset = metadata ? getLineSpan(file, metadata).end : (lines[0]?.start ?? 0);
  const heading = metadata ? "" : `metadata:${block.endsWith("\r\n") ? "\r\n" : "\n"}`;
  return { start: offset, end: offset, text: heading + block };
}

function getLineSpan({ text, lines }: SourceFile, { keySpan }: Field) {
  return { start: lines.getLineSpanAt(keySpan.start).start, end: text.indexOf("\n", keySpan.start) + 1 };
}
