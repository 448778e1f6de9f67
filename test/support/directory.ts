import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { toPosix } from "../../src/base/paths.js";
import { requireCapability } from "./platform.js";

export type FileTree = Record<string, string | Uint8Array>;

const NON_PORTABLE_NAME = /[:*?"<>|\p{Cc}]|(^|\/)(con|prn|aux|nul)(\.|\/|$)/iu;

/** Creates a temporary directory that contains `tree`, and removes it when the test ends. */
export function createTempDirectory(tree: FileTree = {}): string {
  const dir = realpathSync.native(mkdtempSync(join(tmpdir(), "skillkit-test-")));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true, maxRetries: 5 }));
  writeTree(dir, tree);
  return dir;
}

export function writeTree(dir: string, tree: FileTree): void {
  const paths = Object.keys(tree);
  if (paths.some((path) => NON_PORTABLE_NAME.test(toPosix(path)))) requireCapability("POSIX file names");
  const foldedPaths = new Set(paths.map((path) => path.normalize().toLowerCase()));
  if (foldedPaths.size < paths.length) requireCapability("case-sensitive file names");
  for (const [path, content] of Object.entries(tree)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), content);
  }
}

export const readText = (dir: string, path: string) => readFileSync(join(dir, path), "utf8");
export const readJson = (dir: string, path: string) => JSON.parse(readText(dir, path));

/** Returns the text of a SKILL.md that has no lint finding. */
export function createSkillMd(name: string, body = "Follow the steps.") {
  return `---\nname: ${name}\ndescription: Handles ${name}. Use when the user asks about ${name}.\n---\n\n${body}\n`;
}

/** Returns a `skills/<name>/SKILL.md` with no lint finding for each of `names`. */
export function createSkillFiles(...names: string[]): FileTree {
  return Object.fromEntries(names.map((name) => [`skills/${name}/SKILL.md`, createSkillMd(name)]));
}
