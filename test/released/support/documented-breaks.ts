type Paths = Record<string, string>;

interface Shape {
  fields: Paths;
  values: Paths;
}

const nestUnderFindings = (paths: Paths) =>
  Object.fromEntries(Object.entries(paths).map(([path, value]) => [`findings${path}`, value]));

/** Converts the shape of a step in the 0.1.0 library scenario to the shape that the changelog documents for 0.2.0. */
const LIBRARY_MIGRATIONS: Record<string, (shape: Shape) => Partial<Shape>> = {
  // The array of findings is now the `findings` field.
  lint: ({ fields, values }) => ({ fields: nestUnderFindings(fields), values: nestUnderFindings(values) }),
  // `zip` is now a path.
  pack: ({ fields }) => ({ fields: { ...fields, "skills[].zip": "string" } }),
  // Outside CI, a skipped case no longer makes `ok` false.
  test: ({ values }) => ({ values: { ...values, ok: "true" } }),
};

/** Returns the shape that today's build must still have for `step`, given its `shape` in the release `version`. */
export function applyDocumentedBreaks(version: string, scenario: string, step: string, shape: Shape): Shape {
  if (!version.startsWith("0.1.0") || scenario !== "library") return shape;
  return { ...shape, ...LIBRARY_MIGRATIONS[step]?.(shape) };
}
