/** Callers branch on these fields, so their values are part of the interface too. */
const ENUM_FIELD =
  /(^|\.)(ok|target|code|event|step|action|outcome|state|states\[\]|status|kind|verdict|rule|severity|check|type)$/;

/** Maps each key path in `data` to the types found there, as in `{ "results[].version": "null | object" }`. */
export function computeShape(data) {
  const [types, values] = [new Map(), new Map()];
  const addToSet = (map, path, item) => map.set(path, (map.get(path) ?? new Set()).add(item));
  const visit = (value, path) => {
    if (value === undefined) return;
    const type = getTypeName(value);
    if (path) addToSet(types, path, type);
    if (type === "array") for (const item of value) visit(item, `${path}[]`);
    else if (type === "object") for (const key of Object.keys(value)) visit(value[key], path ? `${path}.${key}` : key);
    else if (ENUM_FIELD.test(path)) addToSet(values, path, String(value));
  };
  visit(data, "");
  const joinSets = (map) => Object.fromEntries([...map].map(([path, set]) => [path, [...set].sort().join(" | ")]));
  return { fields: joinSets(types), values: joinSets(values) };
}

/** Lists the breaking changes from the shape `released` to `current`. New fields and values are not breaking. */
export function findShapeBreakingChanges(released, current) {
  const fields = Object.entries(released.fields)
    .filter(([path, type]) => current.fields[path] !== type)
    .map(([path, type]) => `the type of ${path} changed from ${type} to ${current.fields[path] ?? "missing"}`);
  const values = Object.entries(released.values)
    .filter(([path, releasedValues]) =>
      releasedValues.split(" | ").some((value) => !current.values[path]?.split(" | ").includes(value)),
    )
    .map(
      ([path, releasedValues]) =>
        `the values of ${path} changed from ${releasedValues} to ${current.values[path] ?? "none"}`,
    );
  const exit =
    released.exit === current.exit ? [] : [`the exit status changed from ${released.exit} to ${current.exit}`];
  return [...exit, ...fields, ...values];
}

function getTypeName(value) {
  if (value === null) return "null";
  if (value instanceof Uint8Array) return "bytes";
  return Array.isArray(value) ? "array" : typeof value;
}
