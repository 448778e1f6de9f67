import { mkdirSync, mkdtempSync, readFileSync, realpathSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { startModel, startWorkspace } from "./servers.mjs";
import { restoreFixture } from "./stored.mjs";

/** Each target's lockfile. `anthropic` is the workspace on loopback. */
export const LOCKFILES = { anthropic: "lockfile.skills.json", local: ".skillkit/lockfile.skills.local.json" };

/**
 * Creates a copy of the project that `version` wrote (an empty one without `version`), and starts a scripted model.
 * `startCli` starts the build under test. There is no key and no workspace until `connect` is called.
 */
export async function openHarness(startCli, version, fixture) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "skillkit-released-")));
  if (version) restoreFixture(version, root, fixture);
  const dir = join(root, "project");
  const model = await startModel();
  const harness = {
    root,
    dir,
    model,
    workspace: undefined,
    async connect() {
      harness.write({ "../workspace/skillkit.config.json": "{}\n" });
      harness.workspace = await startWorkspace(startCli, join(root, "workspace"), model.url);
      return harness.workspace;
    },
    start(line, env = {}) {
      const defaultEnv = { SKILLKIT_DRAFT_OWNER: "author", SKILLKIT_MODEL_URL: model.url, ...harness.workspace?.env };
      return startCli(dir, line.split(" "), { ...defaultEnv, ...env });
    },
    async run(line, env) {
      const { code, stdout, stderr } = await harness.start(`${line} --json`, env).done;
      return { code, document: JSON.parse(stdout), stderr };
    },
    /** Returns the JSON document of a command. Throws unless it exits with 0. */
    async runOk(line, env) {
      const { code, document } = await harness.run(line, env);
      if (code !== 0) throw new Error(`skillkit ${line} exited with ${code}: ${JSON.stringify(document, null, 2)}`);
      return document;
    },
    read: (path) => readFileSync(join(dir, path), "utf8"),
    readLockfile: (target) => JSON.parse(harness.read(LOCKFILES[target])),
    write(tree) {
      for (const [path, content] of Object.entries(tree)) {
        mkdirSync(dirname(join(dir, path)), { recursive: true });
        // Write atomically, so that `watch` never reads a partial file.
        writeFileSync(join(root, "staged"), content);
        renameSync(join(root, "staged"), join(dir, path));
      }
    },
    remove: (path) => rmSync(join(dir, path), { recursive: true }),
    async close() {
      await harness.workspace?.close();
      model.close();
      rmSync(root, { recursive: true, force: true });
    },
  };
  return harness;
}
