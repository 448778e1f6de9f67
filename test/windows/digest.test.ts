import { expect, test } from "vitest";
import { runCliJson } from "../support/cli.js";
import { createTempDirectory } from "../support/directory.js";
import { LINUX_DIGEST, TEA_FILES } from "./fixture.mjs";

test("the Windows suite's expected digest is that of an LF checkout on this platform", async () => {
  const { skills } = await runCliJson(createTempDirectory(TEA_FILES), "pack tea --list");
  expect(skills[0].digest).toBe(LINUX_DIGEST);
});
