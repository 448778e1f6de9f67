import { expect, test } from "vitest";
import { detectSandbox } from "../../src/sandbox/detect.js";
import { createTestRunner } from "../support/test-runner.js";
import { createTeaProject } from "./support.js";

// just-bash has no per-file size limit.
const hasFileSizeLimit = (await detectSandbox(process.env)).kind !== "just-bash";

async function runCase(testCase: object) {
  const dir = createTeaProject({ "cases.yaml": JSON.stringify({ cases: [{ name: "a", ...testCase }] }) });
  return (await createTestRunner(dir).run()).results[0];
}

test.skipIf(!hasFileSizeLimit).each([
  ["truncate -s 1G $OUTPUT_DIR/big", "1.0 GB for one file"],
  [`python3 -c "open('/tmp/big', 'wb').truncate(2**30)"`, "1.0 GB for one file"],
  ["truncate -s 200M $OUTPUT_DIR/big", "100.0 MB and 1,000 files in $OUTPUT_DIR"],
  ["yes", "1.0 MB for stdout or stderr"],
])("%s is an error that names the limit of %s", async (run, limit) => {
  const reason = { code: "output-limit", message: expect.stringContaining(limit) };
  expect(await runCase({ run })).toMatchObject({ status: "error", reason });
});

test.skipIf(!hasFileSizeLimit)(
  "a grader that exceeds a limit is an error, but a command that handles the failure passes",
  async () => {
    const { status, checks } = await runCase({ run: "true", expect: { check: "truncate -s 1G /tmp/big" } });
    expect([status, checks.at(-1).actual]).toEqual(["error", expect.stringContaining("1.0 GB for one file")]);
    expect((await runCase({ run: "truncate -s 1G /tmp/big || true" })).status).toBe("passed");
  },
);
