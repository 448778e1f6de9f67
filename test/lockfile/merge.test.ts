import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  addVersion,
  computeRollbackPin,
  createEntry,
  movePin,
  removePin,
  removeVersions,
} from "../../src/lockfile/entry.js";
import { formatLockfile } from "../../src/lockfile/format.js";
import { mergeLockfiles } from "../../src/lockfile/merge.js";
import { createEmptyLockfile } from "../../src/lockfile/schema.js";
import { createTempDirectory, readText, writeTree } from "../support/directory.js";
import { createTestProject, LOCKFILE } from "../support/project.js";

const toTimestamp = (minute: number) => new Date(Date.UTC(2026, 0, 1, 0, minute)).toISOString();
const addUpload = (entry, minute: number) =>
  addVersion(entry, { id: `skver_${minute}`, digest: null, createdAt: toTimestamp(minute) });
const releaseUpload = (entry, minute: number, env = "production") =>
  movePin(addUpload(entry, minute), env, `skver_${minute}`);
const rollBack = (entry) => ({
  ...entry,
  pins: { ...entry.pins, production: computeRollbackPin(entry.pins.production) },
});
const createLockfile = (skills) => ({ ...createEmptyLockfile(), skills: new Map(Object.entries(skills)) });
const BASE = releaseUpload(releaseUpload(createEntry("skill_tea"), 1), 2);

/** Runs a real git merge that ends in a conflict. */
function createGitConflict(base, ours, theirs, style: string) {
  const testProject = createTestProject(createTempDirectory(), {});
  const commitLockfile = (skills) => {
    writeTree(testProject.dir, { [LOCKFILE]: formatLockfile(createLockfile(skills)) });
    testProject.commit("Publish");
  };
  testProject.runGit("init", "-q");
  commitLockfile(base);
  testProject.runGit("switch", "-qc", "other");
  commitLockfile(theirs);
  testProject.runGit("switch", "-q", "main");
  commitLockfile(ours);
  expect(
    testProject.tryGit("-c", `merge.conflictStyle=${style === "diff3" ? "diff3" : "merge"}`, "merge", "other"),
  ).toBe(1);
  // Without a git index, only the markers are available. They are saved with CRLF, as on Windows.
  return style === "markers only"
    ? createTestProject(
        createTempDirectory({ [LOCKFILE]: readText(testProject.dir, LOCKFILE).replaceAll("\n", "\r\n") }),
        {},
      )
    : testProject;
}

describe.each(["merge", "diff3", "markers only"])("with conflict style %s", (style) => {
  test("combines the versions, renumbers them by creation time, and keeps each side's pin move", async () => {
    const ours = { tea: releaseUpload(addUpload(BASE, 3), 5), aaa: addUpload(createEntry("skill_aaa"), 6) };
    const theirs = { tea: releaseUpload(BASE, 4, "staging"), abc: addUpload(createEntry("skill_abc"), 7) };
    const testProject = createGitConflict({ tea: BASE }, ours, theirs, style);
    await testProject.runOk("lock merge --dry-run");
    expect(readText(testProject.dir, LOCKFILE)).toContain("<<<<<<<");
    await testProject.runOk("lock merge");
    expect(
      testProject
        .readLockEntry("tea")
        .versions.map(({ number, id }) => `${number}:${id}`)
        .join(),
    ).toBe("1:skver_1,2:skver_2,3:skver_3,4:skver_4,5:skver_5");
    expect([
      testProject.getPinnedNumber("tea"),
      testProject.getPinnedNumber("tea", "staging"),
      testProject.readLockEntry("aaa").id,
      testProject.readLockEntry("abc").id,
    ]).toEqual([5, 4, "skill_aaa", "skill_abc"]);
    expect((await testProject.runOk("lock merge")).merged).toEqual([]);
  });

  test.each([
    ["two releases", releaseUpload(BASE, 3), releaseUpload(BASE, 4), "was moved on both sides"],
    ["a rollback and a release", rollBack(BASE), releaseUpload(BASE, 4), "was moved on both sides"],
    ["two ids", addUpload(createEntry("skill_one"), 3), addUpload(createEntry("skill_two"), 4), "has two ids"],
  ])("%s conflict until a side is chosen", async (_, ours, theirs, message) => {
    const testProject = createGitConflict(
      ours.id === BASE.id ? { tea: BASE } : {},
      { tea: ours },
      { tea: theirs },
      style,
    );
    const before = readText(testProject.dir, LOCKFILE);
    expect(await testProject.runJson("lock merge")).toMatchObject({
      code: 2,
      error: { message: expect.stringContaining(message) },
    });
    expect(readText(testProject.dir, LOCKFILE)).toBe(before);
    await testProject.runOk("lock merge --theirs");
    expect([testProject.readLockEntry("tea").id, testProject.readLockEntry("tea").pins.production?.version]).toEqual([
      theirs.id,
      theirs.pins.production?.version,
    ]);
  });
});

const mergeEntries = (ours, theirs, base?) =>
  mergeLockfiles(
    {
      ours: createLockfile({ tea: ours }),
      theirs: createLockfile({ tea: theirs }),
      base: base && createLockfile({ tea: base }),
    },
    "ours",
  );

test("a rollback, an unpin or a prune on one side survives the merge", () => {
  expect(mergeEntries(addUpload(BASE, 3), rollBack(BASE)).lockfile.skills.get("tea").pins.production).toMatchObject({
    version: "skver_1",
    rolledBack: ["skver_2"],
  });
  expect(mergeEntries(addUpload(BASE, 3), removePin(BASE, "production"), BASE).lockfile.skills.get("tea").pins).toEqual(
    {},
  );
  const pruned = removeVersions(BASE, new Set(["skver_1"]));
  expect(mergeEntries(releaseUpload(BASE, 3), pruned, BASE).lockfile.skills.get("tea")).toMatchObject({
    pins: { production: { version: "skver_3", previous: ["skver_2"] } },
    versions: [{ number: 2 }, { number: 3 }],
  });
  expect(mergeEntries(movePin(BASE, "staging", "skver_1"), pruned, BASE).conflicts).toEqual([
    expect.stringContaining("pruned"),
  ]);
});

test("a prune does not conflict with a release, and the winning pin keeps the other side's rollback", () => {
  expect(mergeEntries(releaseUpload(BASE, 3), removeVersions(BASE, new Set(["skver_1"])), BASE).conflicts).toEqual([]);
  expect(mergeEntries(releaseUpload(BASE, 3), rollBack(BASE), BASE).lockfile.skills.get("tea").pins.production).toEqual(
    {
      version: "skver_3",
      previous: ["skver_1"],
      rolledBack: ["skver_2"],
    },
  );
});

test("merging is commutative, lists each id once, and pins only listed versions", () => {
  const stepsArbitrary = fc.array(fc.constantFrom("add", "production", "staging", "rollback"), { maxLength: 5 });
  const applySteps = (steps: string[], offset: number) =>
    steps.reduce((entry, step, index) => {
      if (step === "rollback") return computeRollbackPin(entry.pins.production) ? rollBack(entry) : entry;
      return step === "add"
        ? addUpload(entry, 10 + 2 * index + offset)
        : releaseUpload(entry, 10 + 2 * index + offset, step);
    }, BASE);
  const property = fc.property(stepsArbitrary, stepsArbitrary, fc.boolean(), (left, right, hasBase) => {
    const [ours, theirs] = [applySteps(left, 0), applySteps(right, 1)];
    const [forward, backward] = [
      mergeEntries(ours, theirs, (hasBase && BASE) || undefined),
      mergeEntries(theirs, ours, (hasBase && BASE) || undefined),
    ];
    const { versions, pins } = forward.lockfile.skills.get("tea");
    const ids = [...new Set([...ours.versions, ...theirs.versions].map(({ id }) => id))];
    expect(versions.map(({ id }) => id).sort()).toEqual(ids.sort());
    expect(new Set(versions.map(({ number }) => number)).size).toBe(ids.length);
    expect(versions.map(({ createdAt }) => createdAt)).toEqual(versions.map(({ createdAt }) => createdAt).sort());
    expect(ids).toEqual(expect.arrayContaining(Object.values(pins).map(({ version }) => version)));
    expect(forward.conflicts.length).toBe(backward.conflicts.length);
    if (forward.conflicts.length > 0) return;
    const formatWithSortedRollbacks = ({ lockfile: merged }) =>
      formatLockfile(merged).replace(/"rolledBack": \[(.*?)\]/g, (_, list) => list.split(", ").sort());
    expect(formatWithSortedRollbacks(forward)).toBe(formatWithSortedRollbacks(backward));
    // No rollback is undone.
    const rolledBackIds = [ours, theirs].flatMap((side) => side.pins.production.rolledBack ?? []);
    expect(rolledBackIds).not.toContain(pins.production.version);
  });
  fc.assert(property, { numRuns: 2000 });
});
