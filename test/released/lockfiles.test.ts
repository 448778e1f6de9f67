import { expect, test } from "vitest";
import { getMountedVersion } from "../support/runtime.js";
import { LOCKFILES } from "./support/harness.mjs";
import { openReleasedProject } from "./support/open.js";
import { createTeaFiles } from "./support/sources.mjs";

test("after each command that writes a 0.1.0 lockfile, the runtime mounts the pinned versions", async () => {
  const harness = await openReleasedProject("0.1.0");
  const file = LOCKFILES.local;
  const expectPinsAfter = async (commandLine: string, expectedNumbers: { production?: number; staging?: number }) => {
    const textBefore = harness.read(file);
    await harness.runOk(commandLine, { SKILLKIT_TARGET: "local" });
    expect(harness.read(file), commandLine).not.toBe(textBefore);
    const lockfile = harness.readLockfile("local");
    const getMountedNumber = (env: string) =>
      lockfile.skills.tea.versions.find(({ id }) => id === getMountedVersion(lockfile, "tea", env))?.number;
    expect({ production: getMountedNumber("production"), staging: getMountedNumber("staging") }, commandLine).toEqual(
      expectedNumbers,
    );
  };

  harness.write(createTeaFiles(7));
  await expectPinsAfter("publish tea --pin --env staging --no-verify -m Longer", { production: 3, staging: 7 });
  await expectPinsAfter("test tea", { production: 3, staging: 7 });
  await expectPinsAfter("promote tea --from staging --to production", { production: 7, staging: 7 });
  await expectPinsAfter("rollback tea", { production: 3, staging: 7 });
  await expectPinsAfter("pin tea v2", { production: 2, staging: 7 });
  await expectPinsAfter("unpin tea --env staging", { production: 2 });
  await expectPinsAfter("prune --older-than 0h --yes", { production: 2 });
  await expectPinsAfter("unpin jam --env staging", { production: 2 });
  await expectPinsAfter("delete jam --forget --yes", { production: 2 });
  await expectPinsAfter("import jam", { production: 2 });
});
