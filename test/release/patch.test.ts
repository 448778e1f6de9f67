import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { createRedactor } from "../../src/base/credentials.js";
import { createMaskedPatch } from "../../src/release/inspect/patch.js";

const createSecret = (seed: string) =>
  createHash("sha512").update(seed).digest("base64").replace(/\W/g, "").slice(0, 64);
const createPatch = (before: string, after: string, processEnv = {}) =>
  createMaskedPatch({ name: "a/f", text: before }, { name: "b/f", text: after }, createRedactor(processEnv));

test("a replaced key shows as a change, with both keys masked", () => {
  const [before, after] = ["old", "new"].map((seed) => `one\nkey = sk-ant-${createSecret(seed)}\ntwo`);
  const maskedLine = `key = ${"*".repeat(71)}`;
  expect(createPatch(before, after)).toBe(
    `--- a/f\n+++ b/f\n@@ -1,3 +1,3 @@\n one\n-${maskedLine}\n+${maskedLine}\n two\n\\ No newline at end of file\n`,
  );
});

test("a hunk in the middle of a private key is fully masked", () => {
  const body = Array.from({ length: 12 }, (_, index) => createSecret(`line ${index}`));
  const formatPem = (lines: string[]) => ["-----BEGIN PRIVATE", ` KEY-----\n${lines.join("\n")}\n-----END`].join("");
  expect(createPatch(formatPem(body), formatPem(body.with(6, createSecret("other"))))).toMatch(
    /@@\n([ +-]\*{64}\n){8}$/,
  );
});

test("a credential from the environment is replaced by its variable name, and a placeholder is not masked", () => {
  const added = "plain-words-token\nhttps://user:$PASSWORD@host\n";
  expect(createPatch("", added, { SKILLKIT_MCP_X: "plain-words-token" })).toContain(
    "+[SKILLKIT_MCP_X]\n+https://user:$PASSWORD@host\n",
  );
});
