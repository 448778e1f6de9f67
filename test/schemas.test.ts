import { readdirSync } from "node:fs";
import { join } from "node:path";
import Ajv from "ajv";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { readJson, readText } from "./support/directory.js";
import { createProjectWithApi, LOCKFILE } from "./support/project.js";

const compileSchema = (dir: string, path: string) => new Ajv({ strictTypes: false }).compile(readJson(dir, path));

test("a scaffolded case file references a schema that accepts it and rejects a misspelled key", async () => {
  const p = await createProjectWithApi([]);
  await p.runOk("new tea");
  const text = readText(p.dir, "skills/tea/evals/cases.yaml");
  const isValid = compileSchema(join(p.dir, "skills/tea/evals"), /\$schema=(.*)/.exec(text)[1]);
  expect([isValid(parse(text)), isValid(parse(text.replace("contains", "contain")))]).toEqual([true, false]);
  for (const name of readdirSync("skills"))
    expect(isValid(parse(readText("skills", `${name}/evals/cases.yaml`))), name).toBe(true);
});

test("the lockfile schema accepts a written lockfile and rejects an incomplete one", async () => {
  const p = await createProjectWithApi();
  await p.release("tea", "One.", "Two.");
  await p.runOk("rollback tea");
  const isValid = compileSchema("dist/schemas", "lockfile.schema.json");
  expect([isValid(readJson(p.dir, LOCKFILE)), isValid({ lockfileVersion: 1, skills: { tea: {} } })]).toEqual([
    true,
    false,
  ]);
});

test("every config example in the docs matches the config schema", () => {
  const isValid = compileSchema("dist/schemas", "config.schema.json");
  const pages = readdirSync("docs").filter((name) => name.endsWith(".md") && name !== "formats.md");
  const configs = pages.flatMap((page) =>
    [...readText("docs", page).matchAll(/```json\n(\{.*?)```/gs)].map(([, json]) => json),
  );
  expect(configs.length).toBeGreaterThan(3);
  for (const config of configs) expect(isValid(JSON.parse(config)), config).toBe(true);
  expect([isValid({ skils: [] }), isValid({ environments: { v2: {} } })]).toEqual([false, false]);
});
