import { afterEach, expect, test, vi } from "vitest";
import { Drafts } from "../../src/release/drafts.js";
import { computeDigest } from "../../src/skill/bundle/digest.js";
import { Session } from "../../src/targets/session.js";
import { getTargetByName } from "../../src/targets/target.js";
import { createSkillMd, readText } from "../support/directory.js";
import { openProject } from "../support/open-project.js";
import { countUploads, createProjectWithApi, LOCKFILE } from "../support/project.js";
import { dropResponse, interceptFirst } from "../support/server.js";

afterEach(() => vi.unstubAllEnvs());

function createBundle(body: string) {
  const files = [{ path: "SKILL.md", content: Buffer.from(createSkillMd("tea", body)), executable: false }];
  return { name: "tea", digest: computeDigest(files), files };
}

function createDrafts(testProject, env = {}) {
  for (const [name, value] of Object.entries({ ...testProject.api.env, ...env })) vi.stubEnv(name, value);
  const openedProject = openProject(testProject.dir);
  return new Drafts(new Session(openedProject, getTargetByName(openedProject, "anthropic")));
}

test("a draft keeps one version, is reused, and does not modify the published skill or the lockfile", async () => {
  const testProject = await createProjectWithApi();
  await testProject.runOk("publish --pin");
  const before = readText(testProject.dir, LOCKFILE);
  expect((await testProject.runJson("pins --draft")).error.code).toBe("no-draft");

  testProject.api.intercept = interceptFirst("POST", dropResponse);
  const drafts = createDrafts(testProject);
  const first = await drafts.put(createBundle("One."));
  const second = await drafts.put(createBundle("Two."));
  await drafts.close();
  expect(await createDrafts(testProject).put(createBundle("Two."))).toEqual({
    ...second,
    skillId: first.skillId,
    uploaded: false,
  });
  expect([await testProject.api.listVersionIds(first.skillId), countUploads(testProject.api.requests)]).toEqual([
    [second.versionId],
    3,
  ]);
  expect((await testProject.runOk("pins --draft")).skills).toEqual([
    { type: "custom", skill_id: first.skillId, version: "latest" },
  ]);
  expect([
    readText(testProject.dir, LOCKFILE),
    (await testProject.api.listVersionIds(testProject.readLockEntry("tea").id)).length,
  ]).toEqual([before, 1]);

  await testProject.api.client.skills.delete(first.skillId);
  expect(await drafts.put(createBundle("Two."))).toMatchObject({ uploaded: true });
});

test("drafts are per user, and a CI run deletes only its own on close", async () => {
  const testProject = await createProjectWithApi();
  const otherUsersDraft = await createDrafts(testProject, { SKILLKIT_DRAFT_OWNER: "someone" }).put(
    createBundle("One."),
  );
  const ciDrafts = createDrafts(testProject, { CI: "true" });
  expect((await ciDrafts.put(createBundle("One."))).skillId).not.toBe(otherUsersDraft.skillId);
  await ciDrafts.close();
  expect(await testProject.api.listSkillIds()).toEqual([otherUsersDraft.skillId]);
});
