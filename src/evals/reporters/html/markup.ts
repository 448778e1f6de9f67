/** Trusted HTML or XML. A plain string is always treated as text and escaped. */
export class Markup {
  readonly source: string;

  constructor(source: string) {
    this.source = source;
  }
}

export type Fragment = Markup | string | number | false | undefined | readonly Fragment[];

/** Template tag that escapes every interpolated value that is not a `Markup`. */
export function markup(strings: TemplateStringsArray, ...parts: Fragment[]): Markup {
  return new Markup(strings.map((string, index) => string + serializeFragment(parts[index])).join(""));
}

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;" };
// Characters that XML forbids even as character references, and bidirectional control characters.
const UNPRINTABLE = /[^\P{Cc}\t\n]|[\p{Cs}\ufffe\uffff\u202a-\u202e\u2066-\u2069]/gu;

function serializeFragment(part: Fragment): string {
  if (part === false || part === undefined) return "";
  if (part instanceof Markup) return part.source;
  if (typeof part === "object") return part.map(serializeFragment).join("");
  return String(part)
    .replaceAll("\r\n", "\n")
    .replace(/[&<>"']/g, (character) => ENTITIES[character] ?? "")
    .replace(UNPRINTABLE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
