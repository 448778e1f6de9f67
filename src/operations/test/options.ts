import * as v from "valibot";
import { SkillkitError } from "../../base/error.js";
import type { RunOptions, TestEvent } from "../../evals/options.js";
import type { TestReport } from "../../evals/run-tests.js";
import { MAX_SKILLS_PER_REQUEST } from "../../platform/api-limits.js";
import { discoverProjectSkills } from "../../project/discover.js";
import { CONFIG_FILE } from "../../project/names.js";
import type { SkillDirectory } from "../../project/skill-directory.js";
import { ToolVersion } from "../../project/test-config.js";
import { SetDefinition } from "../../release/sets.js";
import type { Session } from "../../targets/session.js";
import type { DryRunOption, SkillsOption, TargetOption } from "../context.js";
import { resolveEnvironment } from "../on-target.js";
import type { OperationContext } from "../operation-context.js";

type ForwardedRunOptions = Omit<
  RunOptions,
  "prompt" | "together" | "builtIn" | "models" | "signal" | "drafts" | "budget" | "onEvent"
>;

export interface TestOptions extends SkillsOption, TargetOption, DryRunOption, ForwardedRunOptions {
  /** Overrides the configured model. Several models form a matrix. */
  model?: string | readonly string[];
  /** Run this prompt instead of the cases. */
  prompt?: string;
  /** Input files for `prompt`. */
  files?: readonly string[];
  /** Mount all the project's skills, and report which one each prompt triggers. */
  together?: boolean;
  /** Test the skills of this configured set. With `together`, the set is mounted, including its Anthropic skills. */
  set?: string;
  /** A Messages API server to answer prompts on the local target. */
  modelUrl?: string;
  /** Also write the HTML report to this file. */
  html?: string;
  /** Write a JUnit report to this file. */
  junit?: string;
  /** In CI, do not fail for skipped cases. */
  allowSkip?: boolean;
}

/** Callbacks for a view that shows live progress and command output. */
export interface TestObserver {
  onEvent?(event: TestEvent): void;
  onReport?(report: TestReport): void;
}

/** Returns the skills that match `skills`; if there are none, the members of `set`; and otherwise all skills. */
export function selectSkillsToTest(
  operation: OperationContext,
  { skills = [], set: name }: TestOptions,
): SkillDirectory[] {
  if (name === undefined) return operation.selectSkills(skills);
  const set = SetDefinition.loadByName(operation.project, name);
  const directories = set.listSelectedDirectories();
  const [missingName] = set.findMissingMembers(directories.map((directory) => directory.name));
  set.assertSizeLimit();
  if (missingName !== undefined || directories.length === 0) {
    const reason =
      missingName === undefined ? "selects no skill" : `names ${missingName}, which the project does not have`;
    throw new SkillkitError("skill-not-found", `the set ${name} ${reason}`, { help: `correct it in ${CONFIG_FILE}` });
  }
  return skills.length > 0 ? operation.selectSkills(skills) : directories;
}

/** Validates `options`, and converts them to the runner's `RunOptions`. */
export function toRunOptions(session: Session, skills: SkillDirectory[], options: TestOptions): RunOptions {
  validateOptions(session, options);
  const ablationInputs = [skills, [options.model ?? []].flat(), options.toolVersions ?? []];
  if (options.ablate && ablationInputs.some(({ length }) => length > 1)) {
    throw new SkillkitError("usage", "--ablate requires exactly one skill, one model and one tool version", {
      help: "name the skill",
    });
  }
  const { model, prompt, files, together, ...rest } = options;
  const set =
    together && options.set !== undefined ? SetDefinition.loadByName(session.project, options.set) : undefined;
  return {
    ...rest,
    prompt: prompt === undefined ? undefined : { text: prompt, files },
    together: set?.listSelectedDirectories() ?? (together ? listSkillsToMountTogether(session, skills) : undefined),
    builtIn: set?.builtIn,
    models: model === undefined ? undefined : [model].flat(),
  };
}

const MUTUALLY_EXCLUSIVE_OPTIONS: [keyof TestOptions, keyof TestOptions][] = [
  ["env", "version"],
  ["changed", "prompt"],
  ["failed", "prompt"],
  ["tags", "prompt"],
  ["regrade", "prompt"],
  ["regrade", "recordings"],
  ["triggers", "prompt"],
  ["triggers", "scriptsOnly"],
  ...(["prompt", "triggers", "against", "regrade", "recordings", "batch", "bail", "shard", "failed"] as const).map(
    (other): [keyof TestOptions, keyof TestOptions] => ["ablate", other],
  ),
  // A batch starts all its runs at once, so `bail` would have no run left to skip.
  ["bail", "batch"],
];

/** Returns the CLI flag that sets the option `key`. */
function getFlagName(key: keyof TestOptions, { recordings }: TestOptions): string {
  if (key === "recordings") return `--${recordings}`;
  return key === "tags" ? "--tag" : `--${key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

function validateOptions(session: Session, options: TestOptions): void {
  const { target } = session;
  const { env, files, prompt, modelUrl, toolVersions = [], repeat = 1, scriptsOn = "local" } = options;
  if (env !== undefined) resolveEnvironment(session, env);
  const isSet = (key: keyof TestOptions) => options[key] !== undefined && options[key] !== false;
  const conflict = MUTUALLY_EXCLUSIVE_OPTIONS.find((pair) => pair.every(isSet));
  if (conflict)
    throw new SkillkitError(
      "usage",
      conflict.map((key) => getFlagName(key, options)).join(" cannot be combined with "),
    );
  if (files && prompt === undefined) {
    throw new SkillkitError("usage", "--file requires --prompt", {
      help: "a case lists its input files under `files`",
    });
  }
  if (modelUrl !== undefined && !target.runsLocally) {
    throw new SkillkitError("usage", `--model-url requires the local target, but the target is ${target.name}`, {
      help: "add --target local",
    });
  }
  if (!["local", "target"].includes(scriptsOn)) {
    throw new SkillkitError("usage", `--scripts-on must be "local" or "target", received "${scriptsOn}"`);
  }
  if (!Number.isInteger(repeat) || repeat < 1)
    throw new SkillkitError("usage", `--repeat must be an integer >= 1, received ${repeat}`);
  for (const toolVersion of toolVersions) {
    const [issue] = v.safeParse(ToolVersion, toolVersion).issues ?? [];
    if (!issue) continue;
    throw new SkillkitError("usage", `--tool-version ${toolVersion} ${issue.message}`, {
      help: "see `skillkit test --help`",
    });
  }
}

/** Returns all the project's skills, or only `selectedSkills` if there are several and the total exceeds `MAX_SKILLS_PER_REQUEST`. */
function listSkillsToMountTogether({ project }: Session, selectedSkills: SkillDirectory[]): SkillDirectory[] {
  const skillsByName = new Map(
    [...discoverProjectSkills(project).skills, ...selectedSkills].map((skill) => [skill.name, skill]),
  );
  return skillsByName.size > MAX_SKILLS_PER_REQUEST && selectedSkills.length > 1
    ? selectedSkills
    : [...skillsByName.values()];
}
