import type * as v from "valibot";
import { describeOptional } from "../../../../base/schema.js";
import { cellErrors } from "./cell-errors.js";
import { cells } from "./cells.js";
import { charts } from "./charts.js";
import type { ContentCheck } from "./content.js";
import { json } from "./json.js";
import { minColor } from "./min-color.js";
import { pictures } from "./pictures.js";

/** The keys under a file name other than `exists` and the text checks, in the order used by results and the docs. */
const CHECKS = { cells, cellErrors, charts, pictures, minColor, json };

type ContentCheckKey = keyof typeof CHECKS;
type Entries = { [Name in ContentCheckKey]: v.OptionalSchema<(typeof CHECKS)[Name]["schema"], undefined> };

export const CONTENT_CHECKS = Object.entries(CHECKS) as [ContentCheckKey, ContentCheck][];

const ENTRIES: v.ObjectEntries = Object.fromEntries(
  CONTENT_CHECKS.map(([key, { schema, holdsWhen }]) => [key, describeOptional(schema, `Holds when ${holdsWhen}.`)]),
);

export const CONTENT_ENTRIES = ENTRIES as Entries;

export function listContentChecks(
  checks: { [Name in ContentCheckKey]?: unknown },
): { key: ContentCheckKey; check: ContentCheck; expected: unknown }[] {
  return CONTENT_CHECKS.flatMap(([key, check]) =>
    checks[key] === undefined ? [] : { key, check, expected: checks[key] },
  );
}
