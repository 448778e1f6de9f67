import { Document, isMap, isScalar, type Pair, Scalar, stringify, visit, YAMLMap } from "yaml";
import { SkillkitError } from "../base/error.js";
import { toDisplayPath } from "../base/paths.js";
import { computePosition } from "../base/text.js";
import { PORTABLE_KEYS } from "../platform/api-limits.js";
import { parseFrontmatter } from "../syntax/frontmatter.js";

/** The parsed frontmatter and the body of a SKILL.md that is being generated. */
export interface SkillText {
  frontmatter: Document;
  body: string;
}

/** Splits `markdown` into frontmatter and body. Without frontmatter, the entire text is the body, even if it starts with `---`. `file` is used in errors. */
export function splitSkillText(markdown: string, file: string, cwd: string): SkillText {
  const text = markdown.replace(/\r{1,2}\n|\r/g, "\n");
  const parsed = parseFrontmatter(text);
  const createError = (reason: string, offset: number, help: string) =>
    new SkillkitError("frontmatter-invalid", `the frontmatter of ${toDisplayPath(file, cwd)} ${reason}`, {
      help,
      location: { file, ...computePosition(text, offset) },
    });
  if (parsed.kind !== "parsed") {
    if (!/^\s*---\s*\n[\w-]+:/.test(text)) return { frontmatter: new Document(), body: text };
    const help = "fix the YAML at that position; a value that contains a colon needs quotes";
    throw createError(`is invalid: ${parsed.message}`, parsed.offset, help);
  }
  // Aliases are rejected, because moving or replacing a field could separate an alias from its anchor.
  visit(parsed.document, {
    Alias(_, { range }) {
      throw createError(
        "uses a YAML alias",
        parsed.fences.yamlStart + (range?.[0] ?? 0),
        "replace the alias with its value",
      );
    },
  });
  return { frontmatter: parsed.document, body: text.slice(parsed.fences.bodyStart) };
}

export function getTextField({ frontmatter }: SkillText, key: string): string | undefined {
  const node = isMap(frontmatter.contents) ? frontmatter.get(key, true) : undefined;
  return isScalar(node) && node.value !== null && node.value !== "" ? getSourceText(node) : undefined;
}

/** Moves the keys that the API rejects under `metadata`, converting their values to strings. Returns the moved keys. */
export function moveKeysToMetadata({ frontmatter }: SkillText): string[] {
  const fields = frontmatter.contents;
  if (!isMap(fields)) return [];
  const existingMetadata: unknown = fields.get("metadata", true);
  const metadata = isMap(existingMetadata) ? existingMetadata : new YAMLMap();
  const isUnsupported = ({ key }: Pair) => !PORTABLE_KEYS.includes(String(key)) && !metadata.has(String(key));
  const movedPairs = fields.items.filter(isUnsupported);
  // A `metadata` value that is not a map is left unchanged, for lint to report.
  if (movedPairs.length === 0 || (existingMetadata !== undefined && !isMap(existingMetadata))) return [];

  fields.items = fields.items.filter((pair) => !movedPairs.includes(pair));
  for (const pair of movedPairs) {
    const { value } = pair;
    if (isScalar(value)) value.value = getSourceText(value);
    else pair.value = stringify(value, { collectionStyle: "flow", lineWidth: 0 }).trim();
    metadata.items.push(pair);
  }
  fields.set("metadata", metadata);
  return movedPairs.map(({ key }) => String(key));
}

/** Serializes a SKILL.md with `leadingFields` first and the other fields unchanged. */
export function joinSkillText(
  { frontmatter, body }: SkillText,
  leadingFields: { name: string; description: string },
): string {
  const fields = isMap(frontmatter.contents) ? frontmatter.contents : new YAMLMap();
  for (const [key, text] of Object.entries(leadingFields)) {
    const previousNode = fields.get(key, true);
    fields.set(
      key,
      Object.assign(createScalar(text), { comment: isScalar(previousNode) ? previousNode.comment : undefined }),
    );
  }
  const getFieldOrder = ({ key }: Pair) => ({ name: 0, description: 1 })[String(key)] ?? 2;
  fields.items.sort((a, b) => getFieldOrder(a) - getFieldOrder(b));
  frontmatter.contents = fields;
  const yaml = frontmatter.toString({ lineWidth: 0, doubleQuotedAsJSON: true, directives: false });
  return `---\n${escapeInvisibles(yaml)}---\n${body.startsWith("\n") ? "" : "\n"}${body}`;
}

/** Returns a double-quoted literal that YAML, JSON, Python and JavaScript all parse as `text`. */
export function quoteString(text: string): string {
  return escapeInvisibles(JSON.stringify(text));
}

function getSourceText(node: Scalar): string {
  return typeof node.value === "string" ? node.value : (node.source ?? "");
}

/**
 * Quotes `text` unless YAML 1.1, which Python uses, also parses it as a string. For example, `no` and `2026-01-01` are
 * quoted.
 */
function createScalar(text: string): Scalar {
  const isPlain =
    stringify(text, { compat: "yaml-1.1", lineWidth: 0 }) === `${text}\n` && !/[\p{C}\p{Zl}\p{Zp}]|^[=<]/u.test(text);
  return Object.assign(new Scalar(text), { type: isPlain ? Scalar.PLAIN : Scalar.QUOTE_DOUBLE });
}

/** Escapes characters that JSON leaves unescaped, but that YAML 1.1 rejects or treats as line breaks. */
function escapeInvisibles(yaml: string): string {
  return yaml.replace(
    /[\x7f-\x9f\u2028\u2029\ufffe\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
