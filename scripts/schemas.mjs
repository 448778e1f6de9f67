import { mkdirSync, writeFileSync } from "node:fs";
import { toJsonSchema } from "@valibot/to-json-schema";
import { loadSource } from "./load-source.mjs";

const SOURCES = `
  export { CasesFile as cases } from "./src/evals/cases/schema.js";
  export { LockfileDocument as lockfile } from "./src/lockfile/schema.js";
  export { Config as config } from "./src/project/config.js";
`;

const OPTIONS = {
  typeMode: "input",
  ignoreActions: ["check"],
  // A schema that cannot be converted, such as `defineDictionary` in src/base/schema.ts, has a convertible one in `describedBy`.
  overrideSchema({ valibotSchema: { describedBy } }) {
    if (!describedBy) return undefined;
    const { $schema: _, ...jsonSchema } = toJsonSchema(describedBy, OPTIONS);
    return jsonSchema;
  },
};

/** Generates the JSON Schemas from the Valibot schemas that validate the files. */
export async function writeSchemas() {
  mkdirSync("dist/schemas", { recursive: true });
  for (const [name, definition] of Object.entries(await loadSource(SOURCES))) {
    const schema = {
      title: `skillkit ${name}`,
      ...toJsonSchema(definition, OPTIONS),
    };
    writeFileSync(`dist/schemas/${name}.schema.json`, `${JSON.stringify(schema, null, 2)}\n`);
  }
}
