import { expect, test } from "vitest";
import { createWatchScript } from "../../src/sandbox/watch-script.js";
import { describeEachSandbox, openTestContainer } from "./support.js";

test("no script is created for a command that cannot hide a failure", () => {
  expect(createWatchScript("cd /tmp && python3 a.py 2>&1")).toBeUndefined();
});

describeEachSandbox((kind) => {
  test.skipIf(kind === "just-bash")(
    "distinguishes a crash from a broken pipe without the preinstalled hooks",
    async () => {
      const endlessCommand = "python3 -c 'while True: print(1)' 2>/dev/null";
      const crashingCommand = "python3 -c '1 / 0' 2>/dev/null";
      const script = createWatchScript(`${endlessCommand} | head -1; ${crashingCommand} | head -1; printf b >&2`);
      const container = await openTestContainer({ "script.sh": script.text });
      // Bypass the launcher and start Python directly, as the API's container does.
      const envWithoutHooks = `PATH=$(dirname "$(python3 -c 'import sys; print(sys.executable)')"):/usr/bin:/bin PYTHONPATH=`;
      const { stdout, stderr } = await container.run(`${envWithoutHooks} bash /skills/tea/script.sh`);
      expect(script.parseOutput(stdout + stderr, 0)).toMatchObject({
        output: "1\nb",
        failedStages: [{ command: crashingCommand, exitCode: 1 }],
      });
      expect((await container.readFile("/tmp/.skillkit/notes")).toString()).toContain("BrokenPipeError");
    },
  );
});
