import { spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const CLI = fileURLToPath(new URL("../dist/cli/launch.cjs", import.meta.url));
export const PROBE = new URL("memory-probe.mjs", import.meta.url).href;

const tempRoot = realpathSync(mkdtempSync(join(tmpdir(), "skillkit-bench-")));
process.on("exit", () => rmSync(tempRoot, { recursive: true, force: true }));

/** A minimal environment, so that no real key, endpoint or profile reaches a benchmark. */
export const BARE_ENV = { PATH: process.env.PATH, HOME: tempRoot };

/** Creates a directory that contains `tree` and is removed on exit. */
export function createTempDirectory(tree = {}) {
  const dir = mkdtempSync(join(tempRoot, "project-"));
  writeTree(dir, tree);
  return dir;
}

export function writeTree(dir, tree) {
  for (const [path, content] of Object.entries(tree)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), content);
  }
}

const generateWord = (seed) => (Math.imul(seed + 1, 2_654_435_761) >>> 0).toString(36);

/** Returns the files of a small, typical skill with no lint findings. */
export function createSkillFiles(index, note = "") {
  const name = `skill-${index}`;
  const topics = Array.from({ length: 8 }, (_, i) => generateWord(index * 8 + i)).join(" ");
  const steps = "Check the input, and say what is missing from it before you start.\n\n".repeat(40);
  return {
    [`skills/${name}/SKILL.md`]: `---\nname: ${name}\ndescription: Handles ${topics}. Use when asked for them.\n---\n\n${steps}Read [the rules](rules.md), then run \`scripts/run.py\`. ${note}\n`,
    [`skills/${name}/rules.md`]: `# Rules\n\n${steps}`,
    [`skills/${name}/scripts/run.py`]: "import sys\n\nprint(sys.argv)\n",
  };
}

export const createSkillsTree = (skillCount) =>
  Object.assign({}, ...Array.from({ length: skillCount }, (_, index) => createSkillFiles(index)));

/** Runs the built CLI, and returns its output, duration and peak memory. Exits if its code is not in `exitCodes`. */
export async function runCli(cwd, args, env = {}, exitCodes = [0], cli = CLI) {
  const started = performance.now();
  const child = spawn(process.execPath, ["--import", PROBE, cli, ...args.split(" ")], {
    cwd,
    env: { ...BARE_ENV, ...env },
  });
  const [stdout, stderr, code] = await Promise.all([
    ...[child.stdout, child.stderr].map(async (stream) => Buffer.concat(await stream.toArray()).toString()),
    new Promise((resolve) => child.on("close", resolve)),
  ]);
  if (!exitCodes.includes(code)) exitWithError(`skillkit ${args} exited ${code}:\n${stdout.slice(-2000)}${stderr}`);
  return { stdout, seconds: (performance.now() - started) / 1000, peakMb: Number(/peak (\d+)/.exec(stderr)[1]) / 1e6 };
}

export function computePercentile(values, fraction) {
  return values.toSorted((a, b) => a - b)[Math.ceil(values.length * fraction) - 1];
}

export function exitWithError(message) {
  console.error(message);
  process.exit(2);
}

/** Prints `summary` with its `goal`, and sets exit code 1 unless `isMet`. */
export function reportResult(summary, goal, isMet) {
  console.log(`${summary}  (goal: ${goal}; ${isMet ? "met" : "MISSED"})`);
  if (!isMet) process.exitCode = 1;
}
