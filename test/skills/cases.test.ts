import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { describeEachSandbox } from "../sandbox/support.js";
import { runCliJson } from "../support/cli.js";
import { createTempDirectory } from "../support/directory.js";

test("this project's skills pass lint --strict", async () => {
  expect(await runCliJson(".", "lint --strict")).toMatchObject({ code: 0, findings: [] });
});

describeEachSandbox(() => {
  test("this project's skills pass their script cases", async () => {
    const dir = createTempDirectory();
    cpSync("skills", join(dir, "skills"), { recursive: true });
    const { code, results } = await runCliJson(dir, "test --target local");
    const passed = new Set(results.filter(({ status }) => status === "passed").map(({ skill }) => skill));
    expect(code).toBe(0);
    expect(passed).toEqual(new Set(["log-triage", "report-writer", "skill-authoring"]));
  });
});
