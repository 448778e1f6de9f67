import { join } from "node:path";
import { expect, test } from "vitest";
import { createSkillFiles, createTempDirectory, type FileTree, readText } from "../support/directory.js";
import { initGitHubRepository } from "../support/github-repository.js";
import { setMode } from "../support/platform.js";

const GIT_URL = "git+https://example.test/skillkit.git";
const TARBALL = ".github/actions/skillkit/skillkit-cli.tgz";

const createManifest = (specifier: string) => JSON.stringify({ devDependencies: { "skillkit-cli": specifier } });
const createLock = (resolved: string) => JSON.stringify({ packages: { "node_modules/skillkit-cli": { resolved } } });

/** Runs the review job with a stub `npm` that records its arguments and package.json. */
async function recordInstall(tree: FileTree, subdirectory = ".") {
  const bin = createTempDirectory({ npm: '#!/bin/sh\necho "$* $(cat package.json)" >"$(dirname "$0")/npm.log"\n' });
  setMode(join(bin, "npm"), 0o755);
  const settings = { apiUrl: "http://127.0.0.1:1", secrets: {}, skippedSteps: [] };
  const repository = await initGitHubRepository(
    { ".gitignore": "*.tgz\nnode_modules/\n", ...tree },
    settings,
    {},
    subdirectory,
  );
  repository.actions.settings.env = { PATH: [bin, repository.actions.bin, process.env.PATH].join(":") };
  await repository.runJob("review", "review");
  const tarballs = repository.remote.runGit("ls-tree", "-r", "--name-only", "main").match(/.*\.tgz$/gm) ?? [];
  return { npmCall: readText(bin, "npm.log"), tarballs, warnings: repository.warnings };
}

test("the vendored tarball is committed although .gitignore has *.tgz", async () => {
  const { npmCall, tarballs } = await recordInstall(createSkillFiles("tea"));
  expect([...tarballs]).toEqual([TARBALL]);
  expect(npmCall).toMatch(new RegExp(`--ignore-scripts .*"file:/.*/${TARBALL}"`));
});

test("a git dependency is installed at its locked commit, and no copy is committed", async () => {
  const tree = { "package.json": createManifest(GIT_URL), "package-lock.json": createLock(`${GIT_URL}#0123abc`) };
  const { npmCall, ...rest } = await recordInstall(
    {
      ...tree,
      "ai/skillkit.config.json": "{}",
      "ai/skills/tea/SKILL.md": createSkillFiles("tea")["skills/tea/SKILL.md"],
    },
    "ai",
  );
  expect(rest).toEqual({ tarballs: [], warnings: [] });
  expect(npmCall).toContain(`"${GIT_URL}#0123abc"`);
  expect(npmCall).not.toContain("--ignore-scripts");
});

test.each([
  ["https://example.test/skillkit-cli.tgz", '"https://example.test/skillkit-cli.tgz"', []],
  ["file:vendor/cli.tgz", '/vendor/cli.tgz"', [expect.stringContaining("git ignores it")]],
  ["file:../cli.tgz", '/cli.tgz"', [expect.stringContaining("a fresh clone cannot install")]],
])(
  "the dependency %s is installed as declared, and no copy is committed",
  async (specifier, expectedSource, warnings) => {
    const { npmCall, ...rest } = await recordInstall({
      ...createSkillFiles("tea"),
      "package.json": createManifest(specifier),
    });
    expect(rest).toEqual({ tarballs: [], warnings });
    expect(npmCall).toContain(expectedSource);
  },
);
