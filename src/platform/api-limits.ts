// The API's known limits for a skill. Both the linter and the local target enforce them.

export const MAX_NAME_LENGTH = 64;
export const MAX_DESCRIPTION_LENGTH = 1024;
export const MAX_COMPATIBILITY_LENGTH = 500;
export const MAX_FRONTMATTER_BYTES = 256_000;
export const MAX_BUNDLE_BYTES = 30_000_000;
export const MAX_SKILLS_PER_REQUEST = 20;

export const PORTABLE_KEYS = ["name", "description", "license", "allowed-tools", "compatibility", "metadata"];

export function countCodePoints(text: string): number {
  return [...text].length;
}

export function findReservedWord(name: string): string | undefined {
  return /anthropic|claude/i.exec(name)?.[0].toLowerCase();
}

/** Returns the first XML tag in `text`. Comparison signs and arrows do not match. */
export function findXmlTag(text: string): string | undefined {
  return /<\/?[A-Za-z][^<>]*>/.exec(text)?.[0];
}
