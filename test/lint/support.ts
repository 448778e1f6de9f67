import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { toPosix } from "../../src/base/paths.js";
import { type LinterOptions, lintDirectories } from "../../src/lint/lint.js";
import type { Example } from "../../src/lint/rule.js";
import { createCaseChecker } from "../../src/operations/case-check.js";
import { discoverSkills } from "../../src/project/discover.js";
import { createTempDirectory, writeTree } from "../support/directory.js";
import { openProject } from "../support/open-project.js";
import { createSymlink } from "../support/platform.js";

/** Creates a project with `example` in skills/tea. It is a git repository if `example` has a root .gitignore. */
export function createExampleProject(example: Example): string {
  const root = createTempDirectory();
  const dir = join(root, "skills/tea");
  for (const [path, file] of Object.entries(example)) {
    if (typeof file === "string") writeTree(dir, { [path]: file });
    else if ("latin1" in file) writeTree(dir, { [path]: Buffer.from(file.latin1, "latin1") });
    else if ("bytes" in file) writeTree(dir, { [path]: Buffer.alloc(file.bytes, "tea\n") });
    else if ("copies" in file)
      for (let i = 0; i < file.copies; i++) writeTree(dir, { [path.replace("#", `${i}`)]: file.of ?? "Tea\n" });
    else {
      mkdirSync(dirname(join(dir, path)), { recursive: true });
      createSymlink(file.linkTo, join(dir, path));
    }
  }
  if ("../../.gitignore" in example) execFileSync("git", ["init", "-q"], { cwd: root });
  return root;
}

/** Returns the findings in skills/tea, with `file` relative to that directory. */
export async function lintProject(root: string, options: LinterOptions = {}) {
  const project = openProject(root);
  const dir = join(root, "skills/tea");
  const { skills } = discoverSkills(project, ["."]);
  const findings = lintDirectories(project, skills, {
    checkCases: await createCaseChecker(project, skills),
    ...options,
  });
  return findings
    .filter(({ file }) => file.startsWith(dir))
    .map((finding) => ({ ...finding, file: toPosix(relative(dir, finding.file)) }));
}

export const lintExample = (example: Example, options?: LinterOptions) =>
  lintProject(createExampleProject(example), options);

/** Returns each finding as `severity rule`, followed by its target if it has one. */
export async function summarizeFindings(example: Example, options?: LinterOptions): Promise<string[]> {
  const findings = await lintExample(example, options);
  return findings.map(({ severity, rule, target }) => [severity, rule, target].filter(Boolean).join(" "));
}

export const createLintConfig = (settings: object) => ({
  "../../skillkit.config.json": JSON.stringify({ lint: settings }),
});

/** Split in two so that secret scanners do not flag this file. */
export const SAMPLE_API_KEY = ["sk-ant-", "api03-Jm4Tq9ZxW2bLr7VnKc5YhD8sFp3G"].join("");
