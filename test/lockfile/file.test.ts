import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { acquireLock } from "../../src/base/lock.js";
import { getPidSpace } from "../../src/base/pid.js";
import { formatLockfile } from "../../src/lockfile/format.js";
import { parseLockfile, readLockfile } from "../../src/lockfile/read.js";
import { CLI_PATH } from "../support/cli.js";
import { createSkillFiles, createTempDirectory, readJson, readText, writeTree } from "../support/directory.js";
import { createSymlink, requireCapability } from "../support/platform.js";
import { createTestProject, LOCKFILE } from "../support/project.js";

const DIGEST = `sha256:${"0".repeat(64)}`;
const VERSION_1 = `{
  "lockfileVersion": 1,
  "workspaceId": "wrkspc_01",
  "skills": {
    "prototype": {
      "id": "skill_01",
      "pins": {
        "production": { "version": "skver_B", "previous": ["skver_A"] }
      },
      "versions": [
        { "number": 1, "id": "skver_A", "digest": null, "createdAt": "2026-12-01T09:00:00Z" },
        { "number": 2, "id": "skver_B", "digest": "${DIGEST}", "createdAt": "2026-12-09T10:30:00Z", "message": "Añade \\"té\\"" }
      ]
    }
  }
}
`;

const readLockfileFromText = (text: string | Buffer) =>
  readLockfile(join(createTempDirectory({ [LOCKFILE]: text }), LOCKFILE), process.cwd());

test("a version 1 lockfile is formatted identically after a BOM, CRLF or minification", () => {
  for (const variant of [
    VERSION_1,
    `\ufeff${VERSION_1.replaceAll("\n", "\r\n")}\r\n`,
    JSON.stringify(JSON.parse(VERSION_1)),
  ]) {
    expect(formatLockfile(readLockfileFromText(variant))).toBe(VERSION_1);
  }
});

test("the repository's lockfile is valid and empty", () => {
  expect(formatLockfile(parseLockfile(readText(".", LOCKFILE), LOCKFILE, process.cwd()))).toBe(
    '{\n  "lockfileVersion": 1,\n  "skills": {}\n}\n',
  );
});

test("unknown fields at every level survive a rewrite", async () => {
  const document = JSON.parse(VERSION_1);
  const entry = document.skills.prototype;
  for (const node of [document, entry, entry.pins.production, entry.versions[0]]) node.future = { a: [1, null] };
  const testProject = createTestProject(createTempDirectory({ [LOCKFILE]: JSON.stringify(document) }), {});
  await testProject.runOk("rollback prototype --offline");
  Object.assign(entry.pins.production, { version: "skver_A", previous: [], rolledBack: ["skver_B"] });
  entry.holds = { production: expect.objectContaining({ by: expect.any(String) }) };
  entry.log = [expect.objectContaining({ action: "rollback" })];
  expect(readJson(testProject.dir, LOCKFILE)).toEqual(document);
});

test.each([
  ["", /is empty/],
  [VERSION_1.slice(0, 200), /not valid JSON/],
  [VERSION_1.replace('"lockfileVersion": 1', '"lockfileVersion": 2'), /lockfileVersion 2 is not supported/],
  [VERSION_1.replace('"id": "skill_01",', ""), /skills.prototype.id is missing/],
  [VERSION_1.replace("prototype", "../escape"), /is not a valid skill name/],
  [VERSION_1.replace('"number": 2', '"number": 1'), /duplicate version number or id/],
  [VERSION_1.replace('"skills": {', '"skills": { "prototype": {},'), /"prototype" twice/],
  [VERSION_1.replace('  "skills"', '<<<<<<< HEAD\n  "skills"'), /conflict markers/],
])("invalid lockfile %# is rejected with its cause and is not modified", async (text, message) => {
  const testProject = createTestProject(createTempDirectory({ [LOCKFILE]: text }), {});
  expect(await testProject.runJson("unpin prototype --target anthropic")).toMatchObject({
    code: 2,
    error: { message: expect.stringMatching(message), file: LOCKFILE, help: expect.any(String) },
  });
  expect(readText(testProject.dir, LOCKFILE)).toBe(text);
});

test("a partial write leaves the previous lockfile intact", () => {
  const text = VERSION_1.replace("Añade", "x".repeat(5000));
  const directory = createTempDirectory({ [LOCKFILE]: text });
  requireCapability("a POSIX shell");
  // A file size limit causes the same partial write as a full disk.
  const script = 'trap "" XFSZ; ulimit -f 2; exec "$0" "$1" rollback prototype --offline';
  const { status, stderr } = spawnSync("sh", ["-c", script, process.execPath, CLI_PATH], {
    cwd: directory,
    encoding: "utf8",
  });
  expect([status, stderr]).toEqual([
    2,
    expect.stringMatching(/^error\[lockfile-unwritable\]: cannot use lockfile.skills.json.*no pin has moved/),
  ]);
  expect([readText(directory, LOCKFILE), readdirSync(directory)]).toEqual([text, [".skillkit", LOCKFILE]]);
});

test("concurrent callers acquire a dead process's lock one at a time", async () => {
  const lockDirectory = join(createTempDirectory(), "lock");
  mkdirSync(lockDirectory);
  writeTree(lockDirectory, {
    [`${spawnSync(process.execPath, ["-e", "0"]).pid}.uuid.${getPidSpace()}`]: "",
    [`${process.pid}.earlier-process.${getPidSpace()}`]: "",
  });
  const events = [];
  const acquireAndRelease = async () => {
    const releaseLock = await acquireLock(lockDirectory, ".");
    events.push("in");
    await new Promise((resolve) => setTimeout(resolve, 5));
    events.push("out");
    releaseLock();
  };
  await Promise.all(Array.from({ length: 6 }, acquireAndRelease));
  expect(events.join(" ")).toBe("in out ".repeat(6).trim());
});

test("a dangling symbolic link is an error, not an empty lockfile", async () => {
  const testProject = createTestProject(createTempDirectory(createSkillFiles("tea")), {});
  createSymlink("elsewhere/lockfile.json", join(testProject.dir, LOCKFILE));
  expect((await testProject.runJson("status --offline --target anthropic")).error.message).toContain(LOCKFILE);
});

test("a lock owner in another container is detected by its heartbeat, not by its pid", async () => {
  const tokenPath = "lock/4194303.uuid.elsewhere";
  const directory = createTempDirectory({ [tokenPath]: "" });
  const acquire = () => acquireLock(join(directory, "lock"), directory, { timeoutMs: 100 });
  await expect(acquire()).rejects.toMatchObject({
    code: "lockfile-busy",
    message: expect.stringContaining("after 0.1 s"),
  });
  utimesSync(join(directory, tokenPath), 0, 0);
  (await acquire())();
});
