import { execFile } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { dirname, join, resolve } from "node:path";
import { json } from "node:stream/consumers";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { CONTENT_CHECKS } from "../src/evals/grading/checks/files/catalog.js";
import { createTempDirectory, readJson, readText } from "./support/directory.js";
import { readCodeBlockLines, runPageCommands } from "./support/doc-page.js";

const PAGES = [
  "README.md",
  ...readdirSync("docs")
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];

test("the quick start's commands print the documented output, and its application mounts the pinned version", async () => {
  const page = "docs/quick-start.md";
  const cwd = createTempDirectory();
  runPageCommands(page, cwd);

  const requests: unknown[] = [];
  const server = createServer(async (request, response) => {
    requests.push(await json(request));
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ content: [{ type: "text", text: "The review" }] }));
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");

  const projectDirectory = join(cwd, "my-skills");
  writeFileSync(join(projectDirectory, "app.mjs"), readCodeBlockLines(page, "js").join("\n"));
  symlinkSync(resolve("node_modules"), join(projectDirectory, "node_modules"));
  const { port } = server.address() as AddressInfo;
  const env = { HOME: cwd, ANTHROPIC_BASE_URL: `http://127.0.0.1:${port}`, ANTHROPIC_API_KEY: "dummy" };
  const { stdout } = await promisify(execFile)(process.execPath, ["app.mjs"], { cwd: projectDirectory, env });

  const { id, versions } = readJson(projectDirectory, ".skillkit/lockfile.skills.local.json").skills["draft-review"];
  expect(requests).toMatchObject([
    { container: { skills: [{ type: "custom", skill_id: id, version: versions[2].id }] } },
  ]);
  expect(stdout).toBe("The review\n");
});

// The commands on this page need `sandbox setup`, so test/sandbox/real/ runs them.
test("documents.md shows the spreadsheet template's case, and has a table row for each content check", () => {
  const page = readText(".", "docs/documents.md");
  expect(readText(".", "templates/spreadsheet/evals/cases.yaml")).toContain(
    readCodeBlockLines("docs/documents.md", "yaml").join("\n"),
  );
  const rows = CONTENT_CHECKS.map(
    ([key, { formats, holdsWhen }]) => `| \`${key}\` | ${formats.join(", ")} | ${holdsWhen} |\n`,
  );
  expect(page).toContain(`${rows.join("")}\n`);
});

test("every relative link resolves to a page and a heading, and the README links to every page", () => {
  const readProse = (page: string) => readText(".", page).replace(/^(`{3,}).*?^\1$/gms, "");
  const listHeadingSlugs = (page: string) =>
    [...readProse(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const brokenLinks = PAGES.flatMap((page) =>
    [
      ...readProse(page)
        .replace(/`.*?`/g, "")
        .matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g),
    ].flatMap(([link, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page;
      return existsSync(target) && (!anchor || listHeadingSlugs(target).includes(anchor)) ? [] : `${page}: ${link}`;
    }),
  );
  expect(brokenLinks).toEqual([]);
  expect(PAGES.slice(1).filter((page) => !readText(".", "README.md").includes(`(${page})`))).toEqual([]);
});
