import { execFileSync } from "node:child_process";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { findFileViolations } from "../../src/lint/check-files.js";
import { createSkillWithBody } from "../../src/lint/examples.js";
import { maskSecrets, redactSecrets } from "../../src/lint/mask.js";
import { zipBundle } from "../../src/skill/bundle/zip.js";
import { createTempDirectory, type FileTree, writeTree } from "../support/directory.js";
import { createExampleProject, lintProject, SAMPLE_API_KEY } from "./support.js";

const RANDOM = "q7Zr2LmX9vKd4TbW8nYc3HsJ";

const toFiles = (tree: FileTree) =>
  Object.entries(tree).map(([path, data]) => ({ path, content: Buffer.from(data), executable: false }));
const createZip = (tree: FileTree) => zipBundle({ name: "backup", files: toFiles(tree) });
const formatMcpConfig = (server: object) => JSON.stringify({ mcpServers: { tea: server } }, null, 2);

/** Returns the secret findings as `severity rule`, and asserts that `findFileViolations` gives the same errors. */
async function scanTree(tree: FileTree): Promise<string[]> {
  const root = createExampleProject(createSkillWithBody("Brew it."));
  writeTree(`${root}/skills/tea`, tree);
  const findings = (await lintProject(root)).filter(({ rule }) => /^secret|unparsed/.test(rule));
  const files = toFiles(tree).map(({ path, content }) => ({ path, size: content.length, read: () => content }));
  const violations = findFileViolations(files);
  const errors = findings.filter(({ severity }) => severity === "error");
  expect(violations.map(({ message }) => message)).toEqual(errors.map(({ message }) => message));
  expect(JSON.stringify([findings, violations])).not.toMatch(/q7Zr|Jm4T|hunter2/);
  return findings.map(({ severity, rule }) => `${severity} ${rule}`);
}

describe("a password in a URL", () => {
  test.each([
    `admin:${RANDOM}@host`,
    `admin:${RANDOM}@db.example.com`,
    "admin:xK9$mQ2vLp8w@db.internal",
    "admin:Sup3rS3cr3tPw9@10.0.4.7",
    "admin:Oolong2027!@db.tea.io",
  ])("%s is an error", async (authority) => {
    expect(await scanTree({ "db.txt": `postgres://${authority}:5432/tea` })).toEqual(["error secret"]);
  });

  test.each([
    "admin:PASSWORD@host",
    "user:password123@db.tea.io",
    "user:$DB_PASSWORD@db.tea.io",
    "user:x$DB_PASSWORD@db.tea.io",
    "user:<password>@db.tea.io",
    "user:%(password)s@db.tea.io",
    "user:p%40ssw0rd@db.tea.io",
    "user:oolong2027@db.example.com",
    "postgres:postgres@localhost",
  ])("%s is a placeholder", async (authority) => {
    expect(await scanTree({ "db.txt": `postgres://${authority}:5432/tea` })).toEqual([]);
  });

  test.each(["fixtures.json", "scripts/test_db.py", "tests/db.txt"])("in %s it is a warning", async (path) => {
    expect(await scanTree({ [path]: `postgres://tea:${RANDOM}@db.tea.io/tea` })).toEqual(["warning secret"]);
  });

  test("a random password for localhost is a warning", async () => {
    expect(await scanTree({ "db.txt": `postgres://tea:${RANDOM}@localhost/tea` })).toEqual(["warning secret"]);
  });
});

test.each([
  ["prod.env", "DB_HOST=db\r\nDB_PASSWORD=hunter2\r\n"],
  ["config/staging.env", `export TEA_API_KEY="${RANDOM}"\n`],
  ["env.production", `SESSION_SECRET=${RANDOM}\n`],
  [".mcp.json", formatMcpConfig({ headers: { Authorization: `Bearer ${RANDOM}` } })],
  [".mcp.json", formatMcpConfig({ headers: { "X-API-Key": RANDOM } })],
  [".mcp.json", formatMcpConfig({ env: { TEA_TOKEN: RANDOM } })],
  ["mcp.json", formatMcpConfig({ args: ["--api-key", RANDOM] })],
  ["mcp.json", formatMcpConfig({ url: `https://tea.test/mcp?token=${RANDOM}` })],
])("%s with a credential is an error: %j", async (path, text) => {
  expect(await scanTree({ [path]: text })).toEqual(["error secret-file"]);
});

test.each([
  ["defaults.env", "PORT=3000\nMAX_TOKENS=4096\nTOKEN_URL=https://tea.test\nUSE_TOKEN=true\n"],
  ["prod.env", "DB_PASSWORD=\nAPI_KEY=your-key-here\nSECRET=change-me\nTOKEN=$CI_TOKEN\n# PASSWORD=hunter2\n"],
  ["prod.example.env", "DB_PASSWORD=hunter2\n"],
  [".mcp.json", formatMcpConfig({ headers: { Authorization: "Bearer $" + "{TEA_TOKEN}" } })],
  [".mcp.json", formatMcpConfig({ headers: { Authorization: "Bearer YOUR_TOKEN" }, env: { TOKEN: "my-api-token" } })],
  [".mcp.json", formatMcpConfig({ description: "Uses Bearer authentication", args: ["--token", "--verbose"] })],
])("%s without a credential is not reported: %j", async (path, text) => {
  expect(await scanTree({ [path]: text })).toEqual([]);
});

describe.each([
  ["UTF-16LE", (text: string) => Buffer.from(`\ufeff${text}`, "utf16le")],
  ["UTF-16BE", (text: string) => Buffer.from(`\ufeff${text}`, "utf16le").swap16()],
  ["UTF-16 without a byte-order mark", (text: string) => Buffer.from(text, "utf16le")],
])("a file in %s", (_, encode) => {
  test("is searched", async () => {
    expect(await scanTree({ "notes.txt": encode(`お茶\r\nkey ${SAMPLE_API_KEY}`) })).toEqual(["error secret"]);
    expect(await scanTree({ "prod.env": encode("A=1\r\nDB_PASSWORD=hunter2\r\n") })).toEqual(["error secret-file"]);
    expect(await scanTree({ "notes.txt": encode("key sk-ant-your-key-goes-here-xxxx") })).toEqual([]);
  });
});

describe("archives", () => {
  const ENV = { "app/.env": "DATABASE=oolong\n" };

  test("a .env, a credential file or a key in a zip is an error", async () => {
    expect(await scanTree({ "a.zip": await createZip(ENV) })).toEqual(["error secret-file"]);
    expect(await scanTree({ "a.zip": await createZip({ "signing.p12": "\0" }) })).toEqual(["error secret-file"]);
    expect(await scanTree({ "a.zip": await createZip({ "run.py": `key = "${SAMPLE_API_KEY}"` }) })).toEqual([
      "error secret",
    ]);
  });

  test("a template, or a .env of placeholders, is not reported", async () => {
    const tree = { ".env.example": "PASSWORD=hunter2\n", ".env": "API_KEY=your-key\nTOKEN=\n", "a.txt": "Tea" };
    expect(await scanTree({ "a.zip": await createZip(tree) })).toEqual([]);
  });

  test("tar and gzip files are searched", async () => {
    const cwd = createTempDirectory({ [`${"long/".repeat(30)}.env`]: "DATABASE=oolong\n" });
    expect(await scanTree({ "a.tgz": execFileSync("tar", ["czf", "-", "long"], { cwd }) })).toEqual([
      "error secret-file",
    ]);
    expect(await scanTree({ "a.log.gz": gzipSync(SAMPLE_API_KEY) })).toEqual(["error secret"]);
  });

  test("three levels are searched, and a fourth is a warning", async () => {
    const threeLevels = await createZip({ "b.zip": await createZip({ "c.zip": await createZip(ENV) }) });
    expect(await scanTree({ "a.zip": threeLevels })).toEqual(["error secret-file"]);
    expect(await scanTree({ "a.zip": await createZip({ "d.zip": threeLevels }) })).toEqual(["warning file-unparsed"]);
  });

  test("entries beyond the size budget are checked by name only", async () => {
    const zip = await createZip({ "a.bin": Buffer.alloc(31_000_000), "b/.env": "A=b\n" });
    expect(await scanTree({ "a.zip": zip })).toEqual(["warning file-unparsed", "error secret-file"]);
  });

  test.each([
    ["damaged", gzipSync("text").subarray(0, 12)],
    ["oversized", gzipSync(Buffer.alloc(31_000_000))],
  ])("an archive that is %s does not stop the search of later ones", async (_, archive) => {
    const findings = await scanTree({ "a.gz": archive, "b.gz": gzipSync(SAMPLE_API_KEY) });
    expect(findings).toEqual(["warning file-unparsed", "error secret"]);
  });

  test("a damaged zip never throws", async () => {
    const zip = await createZip(ENV);
    fc.assert(
      fc.property(fc.nat(zip.length - 1), fc.nat(255), (index, byte) => {
        const content = Buffer.from(zip).fill(byte, index, index + 1);
        const violations = findFileViolations([{ path: "a.zip", size: content.length, read: () => content }]);
        expect(violations.length).toBeLessThanOrEqual(1);
      }),
    );
  });
});

test("findFileViolations reads no file of a list that is over the size limit", () => {
  const read = () => expect.unreachable();
  expect(findFileViolations([{ path: "model.bin", size: 2e9, read }])).toMatchObject([{ rule: "bundle-size" }]);
});

describe("adjacent secrets", () => {
  const formatWebhook = (suffix: string) => `hooks.slack.com/services/T0/B0/${RANDOM}w5Nf8Gh1Pd${suffix}`;
  const token = `ghp_${RANDOM}w5Nf8Gh1Pd6u`;

  test.each([
    [formatWebhook("a1"), "/", formatWebhook("b2"), "/", formatWebhook("c3")],
    [token, token, token],
    [token, SAMPLE_API_KEY],
    [SAMPLE_API_KEY, "-", formatWebhook("a1")],
  ])("are all masked: %#", (...parts) => {
    expect(maskSecrets(`see ${parts.join("")} now`)).toMatch(/^see \*+ now$/);
  });
});

test("redactSecrets replaces keys and this process's credentials, and keeps placeholders", () => {
  const text = `Rotate ${SAMPLE_API_KEY}, plain-words-token and Bearer ${RANDOM}; not postgres://a:$PASSWORD@db`;
  expect(redactSecrets(text, { SKILLKIT_MCP_X: "plain-words-token" })).toBe(
    "Rotate [redacted], [SKILLKIT_MCP_X] and Bearer [redacted]; not postgres://a:$PASSWORD@db",
  );
});
