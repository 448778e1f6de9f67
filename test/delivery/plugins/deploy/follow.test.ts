import { expect, test } from "vitest";
import { rollBackSkills } from "../../../../src/operations/move-pins.js";
import { createPluginProject } from "./support.js";

test("a rollback lists the served plugin as outdated, and deploying it withdraws the first release", async () => {
  const testProject = await createPluginProject();
  await testProject.deployToAll();
  const requestCount = testProject.org.requests.length;
  const { behind } = await testProject.callOk(rollBackSkills, { last: true, offline: true });
  expect(behind).toMatchObject([
    { kind: "plugin", name: "kit", command: "skillkit deploy --plugin kit --env production" },
  ]);
  expect([testProject.org.requests.length, await testProject.readServedText()]).toEqual([requestCount, "One."]);

  expect((await testProject.deploy()).error).toBeUndefined();
  expect([
    await testProject.readServedText(),
    (await testProject.callOk(rollBackSkills, { last: true })).behind,
  ]).toEqual([undefined, []]);
});

test("a rollback of a skill outside the plugin does not list the plugin as outdated", async () => {
  const testProject = await createPluginProject(
    {},
    { "skillkit.config.json": JSON.stringify({ plugins: { kit: { skills: ["tea"] } } }) },
  );
  await testProject.deployToAll();
  await testProject.release("jam", "One.", "Two.");
  expect((await testProject.callOk(rollBackSkills, { last: true })).behind).toEqual([]);
});

test("two concurrent deploys upload each version once", async () => {
  const testProject = await createPluginProject();
  for (const [index, text] of ["One.", "Two."].entries()) {
    await testProject.release("tea", text);
    const args = "deploy --plugin kit --installation available --yes";
    await Promise.all([testProject.runOk(args), testProject.runOk(args)]);
    expect([
      testProject.org.listPlugins().length,
      testProject.org.listPluginVersions().length,
      await testProject.readServedText(),
    ]).toEqual([1, index + 1, text]);
  }
});
