import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { PIN_MODULES } from "../../released/support/extended-history.mjs";
import { createTeaFiles } from "../../released/support/extended-sources.mjs";
import { openReleasedProject } from "../../released/support/open.js";
import { FIXTURES } from "../../released/support/stored.mjs";

test("an offline rollback rewrites every file that 5375fac generated, and a local-target move rewrites none", async () => {
  const fixture = await openReleasedProject("0.1.0-5375fac", FIXTURES.extended);
  const [firstVersion, secondVersion] = fixture.readLockfile("anthropic").skills.tea.versions;
  expect((await fixture.runOk("unpin review --env staging --target local")).generated).toEqual([]);

  const { behind } = await fixture.runOk("rollback tea --offline");
  for (const file of Object.keys(PIN_MODULES)) {
    expect([file, fixture.read(file).includes(firstVersion.id), fixture.read(file).includes(secondVersion.id)]).toEqual(
      [file, true, false],
    );
  }
  for (const directory of [".claude/skills", "plugins/kitchen/skills"])
    expect(fixture.read(`${directory}/tea/SKILL.md`)).toBe(createTeaFiles(1)["skills/tea/SKILL.md"]);
  expect(behind).toMatchObject([{ kind: "plugin", name: "kitchen" }]);
});

test("a deploy removes a withdrawn skill from an agent that 5375fac deployed", async () => {
  const fixture = await openReleasedProject("0.1.0-5375fac", FIXTURES.extended);
  await fixture.connect();
  const [storedId] = readdirSync(join(fixture.root, "workspace/.skillkit/local/agents"));
  fixture.write({
    "skillkit.config.json": JSON.stringify({ ...JSON.parse(fixture.read("skillkit.config.json")), sets: {} }),
  });
  await fixture.runOk("unpin jam");
  const { removed } = await fixture.runOk(`deploy --agent ${storedId.replace("_local", "_01")} --yes`);
  expect(removed).toMatchObject([{ skill: "jam" }]);
});
