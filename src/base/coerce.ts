import * as v from "valibot";
import { type DataSource, type KeyPath, validateData } from "./schema.js";

/** `validateData` for hand-written files: coerces a quoted number or boolean where `schema` does not accept the string. */
export function validateWithCoercion<Schema extends v.GenericSchema>(
  schema: Schema,
  data: unknown,
  source: DataSource,
  basePath: KeyPath = [],
): v.InferOutput<Schema> {
  const result = v.safeParse(schema, data);
  if (result.success) return result.output;
  const coercedData = structuredClone(data);
  for (const issue of result.issues) {
    const value = coerceString(issue);
    const keys = (issue.path ?? []).map(({ key }) => String(key));
    const lastKey = keys.pop();
    const parent = keys.reduce((object, key) => Object(object)[key], coercedData);
    if (value !== undefined && lastKey !== undefined && Object(parent)[lastKey] === issue.input)
      Object(parent)[lastKey] = value;
  }
  return validateData(schema, coercedData, source, basePath);
}

function coerceString({ kind, input, expected }: v.BaseIssue<unknown>): number | boolean | undefined {
  if (kind !== "schema" || typeof input !== "string") return undefined;
  // For a literal schema, such as a format version, `expected` is the number itself.
  if (/\bnumber\b|^\d+$/.test(expected ?? "") && /^-?(?:\d*\.)?\d+$/.test(input)) return Number(input);
  if (/\b(?:boolean|true|false)\b/.test(expected ?? "") && /^(?:true|false)$/i.test(input))
    return input.toLowerCase() === "true";
  return undefined;
}
