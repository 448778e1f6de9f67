import { findReservedWord, MAX_NAME_LENGTH } from "../platform/api-limits.js";

/** Returns why `name` is invalid, as a phrase such as "is empty". A valid name is safe to use as a directory name. */
export function getNameFormatError(name: string): string | undefined {
  if (name === "") return "is empty";
  if (/[^a-z0-9-]/.test(name)) return "may contain only lowercase letters a-z, digits and hyphens";
  if (name.length > MAX_NAME_LENGTH) return `has ${name.length} characters, over the limit of ${MAX_NAME_LENGTH}`;
  if (name.startsWith("-") || name.endsWith("-")) return "may not start or end with a hyphen";
  return name.includes("--") ? "may not contain consecutive hyphens" : undefined;
}

/** Converts `input` to a name that every surface accepts. Returns undefined if no valid word remains. */
export function suggestName(input: string): string | undefined {
  const words = input
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .replace(/([a-z0-9])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .split(/[^a-z0-9]+/)
    .filter((word) => word !== "" && !findReservedWord(word));
  return words.join("-").slice(0, MAX_NAME_LENGTH).replace(/-$/, "") || undefined;
}
