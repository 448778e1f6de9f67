import { expect, test } from "vitest";
import { formatLockfile } from "../../src/lockfile/format.js";
import { mergeLockfiles } from "../../src/lockfile/merge.js";
import { parseLockfile } from "../../src/lockfile/read.js";

const createVersion = (number: number, id: string) => ({
  number,
  id,
  digest: null,
  createdAt: `2026-12-0${number}T00:00:00Z`,
});
const parseFields = (fields: object) =>
  parseLockfile(JSON.stringify({ lockfileVersion: 1, skills: {}, ...fields }), "x", ".");
const createPins = (id: string) => ({ production: { version: id, previous: [] } });
const GIT_SKILLS = { tea: { pins: createPins("git_b"), versions: [createVersion(2, "git_b")] } };
const createApiSkills = (pins: object) => ({ tea: { id: "skill_1", pins, versions: [createVersion(1, "skver_a")] } });

test("`skills` contains only uploads, and `gitSkills` contains the git versions", () => {
  const { skills, gitSkills } = JSON.parse(
    formatLockfile(parseFields({ skills: createApiSkills({}), gitSkills: GIT_SKILLS })),
  );
  expect([skills, gitSkills]).toEqual([createApiSkills({}), GIT_SKILLS]);
});

test("the API pin wins if both stores pin the same environment", () => {
  const { skills } = parseFields({ skills: createApiSkills(createPins("skver_a")), gitSkills: GIT_SKILLS });
  expect(skills.get("tea")).toMatchObject({ pins: createPins("skver_a"), versions: [{ number: 1 }, { number: 2 }] });
});

test("a skill uploaded on one branch merges with its git versions from the other", () => {
  const sides = { ours: parseFields({ gitSkills: GIT_SKILLS }), theirs: parseFields({ skills: createApiSkills({}) }) };
  const { lockfile, conflicts } = mergeLockfiles(sides, "ours");
  expect(conflicts).toEqual([]);
  expect(lockfile.skills.get("tea")).toMatchObject({
    id: "skill_1",
    pins: createPins("git_b"),
    versions: [{ number: 1 }, { number: 2 }],
  });
});
