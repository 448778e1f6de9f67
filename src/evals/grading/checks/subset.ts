import { truncateText } from "../../../base/format.js";

/** The first difference between the actual and the expected data. */
export interface Mismatch {
  /** Such as `rows[2].total`; empty for the root. */
  path: string;
  /** Completes a sentence whose subject is `path`. */
  message: string;
}

const MAX_VALUE_LENGTH = 200;

/** An object in `actual` may have extra keys. A list must have the same length, and is compared recursively by index. */
export function findMismatch(expected: unknown, actual: unknown, path = ""): Mismatch | undefined {
  const createMismatch = () => ({ path, message: `is ${formatValue(actual)}, not ${formatValue(expected)}` });
  if (typeof expected !== "object" || expected === null) return expected === actual ? undefined : createMismatch();
  if (typeof actual !== "object" || actual === null || Array.isArray(expected) !== Array.isArray(actual))
    return createMismatch();
  if (Array.isArray(expected) && Array.isArray(actual) && expected.length !== actual.length) {
    return { path, message: `is a list of length ${actual.length}, not ${expected.length}` };
  }
  const values = new Map(Object.entries(actual));
  for (const [key, value] of Object.entries(expected)) {
    const childPath = Array.isArray(expected) ? `${path}[${key}]` : [path, key].filter(Boolean).join(".");
    if (!values.has(key)) return { path: childPath, message: "is missing" };
    const mismatch = findMismatch(value, values.get(key), childPath);
    if (mismatch) return mismatch;
  }
  return undefined;
}

function formatValue(value: unknown): string {
  return truncateText(JSON.stringify(value) ?? "nothing", MAX_VALUE_LENGTH);
}
