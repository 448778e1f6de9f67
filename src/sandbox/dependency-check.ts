import * as v from "valibot";
import { SkillkitError } from "../base/error.js";
import { openContainerWithSandbox } from "./container.js";
import { STUBS_DIR } from "./layout.js";
import type { Sandbox } from "./sandbox.js";

export interface DependencyNames {
  /** Python modules, by their top-level names. */
  modules: string[];
  programs: string[];
  nodePackages: string[];
}

const TIMEOUT_MS = 300_000;

/** Imports each module, because an installed module can be broken. The result is written to a file, because modules may print. */
const CHECK_SCRIPT = `
import json, os
required = json.load(open(os.environ["INPUT_DIR"] + "/required.json"))
program_paths = open("program-paths").read().splitlines()

def has_module(name):
    try:
        return __import__(name) is not None
    except BaseException:
        return False

def has_program(name):
    return any(os.path.basename(path) == name and not path.startswith("${STUBS_DIR}") for path in program_paths)

def has_node_package(name):
    return any(os.path.isdir(directory + "/" + name) for directory in os.environ.get("NODE_PATH", "").split(":") if directory)

checks = {"modules": has_module, "programs": has_program, "nodePackages": has_node_package}
with open(os.environ["OUTPUT_DIR"] + "/missing.json", "w") as output:
    json.dump({kind: [name for name in required[kind] if not is_present(name)] for kind, is_present in checks.items()}, output)
`;

/** The shell locates the programs, because just-bash's programs are not files that Python can see. */
const CHECK_COMMAND = `for name in $(cat $INPUT_DIR/programs); do command -v $name; done >program-paths; python3 - <$INPUT_DIR/check.py`;

const Names = v.array(v.string());
const MissingDependenciesJson = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ modules: Names, programs: Names, nodePackages: Names }),
);

/** Runs a check inside `sandbox`, and returns the subset of `required` that is missing. */
export async function findMissingDependencies(
  sandbox: Sandbox,
  required: DependencyNames,
  signal?: AbortSignal,
): Promise<DependencyNames> {
  const inputs = [
    { name: "check.py", content: CHECK_SCRIPT },
    { name: "programs", content: required.programs.join("\n") },
    { name: "required.json", content: JSON.stringify(required) },
  ];
  const container = openContainerWithSandbox(sandbox, { skills: [], inputs });
  try {
    const result = await container.run(CHECK_COMMAND, { timeoutMs: TIMEOUT_MS, signal });
    const parsed = v.safeParse(MissingDependenciesJson, result.outputs[0]?.content.toString());
    if (parsed.success) return parsed.output;
    const cause = result.stderr.trim().split("\n").at(-1) || `exit code ${result.exitCode}`;
    throw new SkillkitError(
      "sandbox-unavailable",
      `Python failed in ${sandbox.kind} while importing modules: ${cause}`,
    );
  } finally {
    await container.close();
  }
}
