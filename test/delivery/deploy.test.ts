import { expect, test } from "vitest";
import { deployAgentSkills } from "../../src/operations/deploy.js";
import { createProjectWithApi } from "../support/project.js";
import { createApiError, dropResponse, interceptFirst } from "../support/server.js";

const XLSX = { type: "anthropic", skill_id: "xlsx", version: "latest" };

const TOOLSET = { type: "agent_toolset_20260401" };

async function createProjectWithAgent() {
  const testProject = await createProjectWithApi(["tea", "jam"]);
  await testProject.runOk("publish --pin");
  const { agents } = testProject.api.client.beta;
  const skills = [{ type: "custom", skill_id: testProject.readLockEntry("tea").id }, XLSX];
  const { id } = await agents.create({
    name: "Helper",
    model: "claude-sonnet-5-5",
    system: "Be brief.",
    skills,
    tools: [TOOLSET],
  });
  return { ...testProject, id, agents, deploy: `deploy --agent ${id}` };
}

test("deploy previews the change, requires confirmation, sets the pins and preserves the other agent fields", async () => {
  const testProject = await createProjectWithAgent();
  expect((await testProject.run(`${testProject.deploy} --dry-run`)).stdout).toMatch(
    /Add jam v1\n +Change tea latest → v1\n +Keep 1 other skill\n/,
  );
  expect((await testProject.runJson(testProject.deploy)).error.code).toBe("confirmation-required");
  expect((await testProject.agents.retrieve(testProject.id)).version).toBe(1);

  expect((await testProject.runOk(`${testProject.deploy} --yes`)).agent.version).toBe(2);
  const [jam, tea] = (await testProject.runOk("pins")).skills;
  expect(await testProject.agents.retrieve(testProject.id)).toMatchObject({
    system: "Be brief.",
    skills: [tea, XLSX, jam],
  });
  expect(await testProject.runOk(testProject.deploy)).toMatchObject({ changes: [], agent: { version: 2 } });
});

test("deploy does not overwrite a concurrent update, and recovers from a lost response", async () => {
  const testProject = await createProjectWithAgent();
  testProject.api.intercept = interceptFirst("POST", (_, next) =>
    testProject.agents.update(testProject.id, { skills: [] }).then(next),
  );
  expect((await testProject.runJson(`${testProject.deploy} --yes`)).error.code).toBe("agent-changed");
  expect((await testProject.agents.retrieve(testProject.id)).skills).toEqual([]);

  testProject.api.intercept = interceptFirst("POST", dropResponse);
  expect((await testProject.runOk(`${testProject.deploy} --yes`)).agent.version).toBe(3);
});

test("deploy rejects an unknown agent, an archived agent and a pin of a deleted skill", async () => {
  const testProject = await createProjectWithAgent();
  expect((await testProject.runJson("deploy --agent agent_01none --yes")).error.code).toBe("not-found");
  await testProject.agents.archive(testProject.id);
  expect((await testProject.runJson(`${testProject.deploy} --yes`)).error.code).toBe("agent-archived");
  await testProject.api.client.skills.delete(testProject.readLockEntry("jam").id);
  expect((await testProject.runJson(`${testProject.deploy} --yes`)).error.code).toBe("skill-gone");
});

test.each([
  ["no tools", []],
  ["the read tool disabled", [{ ...TOOLSET, configs: [{ name: "read", enabled: false }] }]],
  ["all tools disabled", [{ ...TOOLSET, default_config: { enabled: false } }]],
])("deploy rejects an agent with %s", async (_, tools) => {
  const testProject = await createProjectWithAgent();
  await testProject.agents.update(testProject.id, { tools });
  expect((await testProject.call(deployAgentSkills, { agent: testProject.id, yes: true })).error.code).toBe(
    "agent-unfit",
  );
  expect((await testProject.agents.retrieve(testProject.id)).version).toBe(2);
});

test("deploy lists the deployments and rosters that still use the agent's previous version", async () => {
  const testProject = await createProjectWithAgent();
  const createAgentRef = (version: number) => ({ type: "agent", id: testProject.id, version });
  const listings = {
    "/v1/deployments": [
      { id: "depl_old", name: "Nightly", agent: createAgentRef(1) },
      { id: "depl_new", name: "Weekly", agent: createAgentRef(2) },
    ],
    "/v1/agents": [
      { id: "agent_lead", name: "Lead", multiagent: { type: "coordinator", agents: [createAgentRef(1)] } },
    ],
  };
  testProject.api.intercept = async (request, next) => {
    const data = listings[new URL(request.url).pathname];
    return data ? Response.json({ data, next_page: null }) : next();
  };
  const { code, stderr } = await testProject.run(`${testProject.deploy} --yes`);
  expect([code, stderr.match(/the (deployment|roster of) \w+/g)]).toEqual([
    0,
    ["the deployment Nightly", "the roster of Lead"],
  ]);

  testProject.api.intercept = async (request, next) =>
    request.url.includes("/deployments") ? createApiError(403, "permission_error") : next();
  expect(await testProject.callInProcess(deployAgentSkills, { agent: testProject.id })).toMatchObject({
    ok: true,
    leftBehind: null,
  });
});
