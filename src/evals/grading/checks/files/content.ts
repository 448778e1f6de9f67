import * as v from "valibot";
import type { Format } from "../../../../documents/document.js";
import type { CreateValidationError } from "../definition.js";
import type { CheckResult } from "../evidence.js";
import type { FileEvidence } from "../sources.js";

/** Defines one key under a file name in `files`. */
export interface ContentCheck<Schema extends v.GenericSchema = v.GenericSchema> {
  schema: Schema;
  /** The check's row in the docs and its JSON Schema description. Completes "Holds when …". */
  holdsWhen: string;
  /** The supported formats. `text` stands for any file that has none of the other formats. */
  formats: readonly (Format | "text")[];
  /** Throws if `expected` matches the schema but is not a usable check. */
  validate?(expected: v.InferOutput<Schema>, createError: CreateValidationError): void;
  /** Called only for a valid file of one of `formats`. Each assertion declares its polarity to `evidence.assert`. */
  grade(expected: v.InferOutput<Schema>, evidence: FileEvidence): CheckResult[];
}

export function defineContentCheck<Schema extends v.GenericSchema>(check: ContentCheck<Schema>): ContentCheck<Schema> {
  return check;
}

export const UNCOMPUTED_VALUES_HINT =
  "pass each formula's value to XlsxWriter, or convert the openpyxl workbook with LibreOffice";

export const NonNegativeInteger = v.pipe(
  v.number(),
  v.integer("should be an integer"),
  v.minValue(0, "should not be negative"),
);
