import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { containerSkills } from "../../src/runtime/index.js";

const createEntry = (name: string, env = "production") => [
  name,
  { id: `id-${name}`, pins: { [env]: { version: `${name}-1` } } },
];
const createLockfile = (...entries) => ({ lockfileVersion: 1, skills: Object.fromEntries(entries) });

test("returns the environment's pins sorted by name, regardless of the requested order", () => {
  const lockfile = createLockfile(createEntry("b"), createEntry("c", "staging"), createEntry("a"));
  const expected = [
    { type: "custom", skill_id: "id-a", version: "a-1" },
    { type: "custom", skill_id: "id-b", version: "b-1" },
  ];
  expect(containerSkills(lockfile)).toEqual(expected);
  expect(containerSkills(lockfile, { skills: ["b", "a", "b"] })).toEqual(expected);
  expect(containerSkills(lockfile, { env: "staging" })).toEqual([{ type: "custom", skill_id: "id-c", version: "c-1" }]);
});

test("throws for a missing pin, an empty environment or an invalid lockfile", () => {
  const lockfile = createLockfile(createEntry("a", "staging"));
  expect(() => containerSkills(lockfile, { skills: ["a"] })).toThrow('"a" has no pin in "production"');
  expect(() => containerSkills(lockfile, { env: "staging", skills: ["constructor"] })).toThrow("has no pin");
  expect(() => containerSkills(lockfile)).toThrow("no skill is pinned");
  expect(() => containerSkills({ ...lockfile, lockfileVersion: 2 })).toThrow("upgrade");
  expect(() => containerSkills("lockfile.skills.json")).toThrow("parsed content");
});

test("accepts 20 skills and rejects 21", () => {
  const entries = Array.from({ length: 21 }, (_, i) => createEntry(`s${i}`));
  expect(containerSkills(createLockfile(...entries.slice(1)))).toHaveLength(20);
  expect(() => containerSkills(createLockfile(...entries))).toThrow("20 skills, not 21");
});

test("the built module imports nothing", () => {
  expect(readFileSync("dist/runtime/index.js", "utf8")).not.toMatch(/\b(import|require)\b/);
});
