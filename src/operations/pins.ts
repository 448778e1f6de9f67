import { dirname } from "node:path";
import { SkillkitError } from "../base/error.js";
import { hint, suggestCommand } from "../base/hint.js";
import { compareText, resolveRealPath, resolveUserPath, toDisplayPath } from "../base/paths.js";
import { isInSearchRoot } from "../delivery/generated/discover.js";
import { findSetMembers, resolveModulePins } from "../delivery/module-pins.js";
import { recordModuleSource, savePins } from "../delivery/pin-file.js";
import {
  createPinsCommand,
  formatHeader,
  type ModuleOptions,
  type Pins,
  type PinsFormat,
  renderPins,
} from "../delivery/pin-modules.js";
import { didMovePin, listMoves } from "../lockfile/log.js";
import { assertUniqueSkillNames } from "../project/duplicate-names.js";
import { createSource } from "../project/pin-source.js";
import { Drafts } from "../release/drafts.js";
import { createNotOnApiError } from "../release/errors.js";
import {
  assertFitsOneRequest,
  getReleasedMembers,
  isEmptyEnvironment,
  listApiPins,
  toContainerSkill,
} from "../release/pins/pinned.js";
import { selectStore } from "../release/stores.js";
import type { Session } from "../targets/session.js";
import type { CallerContext, EnvOption, SkillsOption, TargetOption } from "./context.js";
import { resolveEnvironment, runOnTarget } from "./on-target.js";
import type { OperationContext } from "./operation-context.js";
import type { TargetResult } from "./result.js";

export interface PinsOptions extends SkillsOption, TargetOption, EnvOption {
  /** Any format but `json` adds `text`: a generated module, or environment variables. Default: by the extension of `out`. */
  format?: PinsFormat;
  /** A set in the config, instead of `skills`. */
  set?: string;
  /** Your drafts at `latest`, instead of pins. */
  draft?: boolean;
  /** The file to write the output to. */
  out?: string;
  /** Write nothing, and fail unless `out` is up to date. */
  check?: boolean;
}

export type PinsResult = TargetResult<{
  env?: string;
  skills: Pins[number][1][];
  text?: string;
  /** Set with `out`. `changed` is true if the file's content differed. */
  file?: { path: string; changed: boolean };
}>;

const FORMAT_BY_EXTENSION: Record<string, PinsFormat> = { ".ts": "ts", ".mts": "ts", ".py": "python", ".env": "env" };

export function getPins(context: CallerContext, options: PinsOptions): Promise<PinsResult> {
  return runOnTarget(context, options, async (operation, session) => {
    const { skills: selectors = [], set, draft, out, check } = options;
    if (set !== undefined && (selectors.length > 0 || draft))
      throw new SkillkitError("usage", "--set cannot be combined with skill arguments or --draft", {
        help: "pass only one of them",
      });
    if (check && out === undefined)
      throw new SkillkitError("usage", "--check requires --out", { help: "add --out with the file to check" });
    const format = options.format ?? FORMAT_BY_EXTENSION[/\.\w+$/.exec(out ?? "")?.[0] ?? ""] ?? "json";
    const env = draft ? undefined : resolveEnvironment(session, options.env);
    const resolvedPins =
      env === undefined ? await listDraftPins(operation, session, selectors) : findPins(session, env, options);
    const skills = resolvedPins.map(([, skill]) => skill);
    if (format === "json") assertFitsOneRequest(skills.length);
    else if (session.target.isLocal || draft) operation.warn("these ids work only for you; do not commit them");

    const unpinnedNames = env === undefined ? [] : findUnpinnedNames(session, env, options);
    const names =
      selectors.length > 0 ? [...resolvedPins.map(([name]) => name), ...unpinnedNames].sort(compareText) : undefined;
    const moduleOptions = { format, env, set, skills: names };
    const fileText = renderPins(format, resolvedPins, formatHeader(moduleOptions, operation.targetFlag));
    const text = format === "json" ? undefined : fileText;
    if (out === undefined) return { env, skills, text };

    const file = resolveUserPath(out, operation.cwd);
    const path = toDisplayPath(file, operation.cwd);
    const changed = savePins(operation.cwd, path, `${fileText}\n`, { dryRun: check });
    if (!check) recordSource(session, resolveRealPath(file), moduleOptions, resolvedPins);
    const help = hint`run ${createPinsCommand(moduleOptions, "--out", path)}`;
    const error = check && changed ? new SkillkitError("stale", `${path} is not up to date`, { help }) : undefined;
    return { env, skills, text, file: { path, changed }, error };
  });
}

/** Returns the pins that `options` select in `env`. With `options.out`, the result may be empty, because a release also empties that file when it removes the last pin. */
function findPins(session: Session, env: string, options: PinsOptions): Pins {
  const { skills = [], set, out } = options;
  if (set !== undefined) {
    if (out !== undefined && findSetMembers(session.readLockfile(), env, set)?.length === 0) return [];
    const pins = resolveModulePins(session, env, getReleasedMembers(session, set, env));
    if (pins.length === 0) throw createNotOnApiError(`the set ${set}`, env);
    return pins;
  }
  const unpinnedNames = findUnpinnedNames(session, env, options);
  const selectors = skills.filter((selector) => !unpinnedNames.includes(selector));
  const isEmpty =
    skills.length > 0
      ? selectors.length === 0
      : out !== undefined && isEmptyEnvironment(session, session.readLockfile(), env);
  return isEmpty ? [] : listApiPins(session, selectors, env).map((pin) => [pin.name, toContainerSkill(pin)]);
}

/** Returns the names in `skills` that `env` once pinned and no longer pins. Returns [] without `out`, so that such a name is then an error. */
function findUnpinnedNames(session: Session, env: string, { skills = [], out }: PinsOptions): string[] {
  const entries = session.readLockfile().skills;
  const wasUnpinned = (name: string) =>
    !entries.get(name)?.pins[env] && listMoves(entries.get(name), env).some(didMovePin);
  return out === undefined ? [] : skills.filter(wasUnpinned);
}

/** Records which pins `file` was generated from, so that releases rewrite it. A file of drafts (`env` is undefined) gets no source, because drafts do not follow pins. */
function recordSource(
  { project, target }: Session,
  file: string,
  { env, ...options }: ModuleOptions,
  pins: Pins,
): void {
  if (!isInSearchRoot(project, file)) return;
  const source =
    env === undefined ? undefined : { ...createSource(project, dirname(file), target.name, env), ...options };
  recordModuleSource(file, source, pins, project.cwd);
}

/** If `selectors` is empty, skills without a draft are omitted with a warning. */
async function listDraftPins(
  operation: OperationContext,
  session: Session,
  selectors: readonly string[],
): Promise<Pins> {
  const drafts = new Drafts(session);
  const directories = operation.selectSkills(selectors);
  assertUniqueSkillNames(operation.project, directories);
  const pins: Pins = [];
  const namesWithoutDraft: string[] = [];
  const apiSkills = directories.filter((directory) => selectStore(operation.project, directory) === "api");
  const nonApiSkill = directories.find(
    (directory) => !apiSkills.includes(directory) && (apiSkills.length === 0 || selectors.includes(directory.name)),
  );
  if (nonApiSkill) throw createNotOnApiError(nonApiSkill.name);
  for (const name of apiSkills.map((directory) => directory.name).sort(compareText)) {
    const draft = await drafts.find(name);
    if (draft) pins.push([name, toContainerSkill({ skillId: draft.id, id: "latest" })]);
    else namesWithoutDraft.push(name);
  }
  if (namesWithoutDraft.length === 0) return pins;
  const message = `you have no draft of ${namesWithoutDraft.join(", ")}`;
  if (selectors.length > 0 || pins.length === 0) {
    throw new SkillkitError("no-draft", message, {
      help: hint`${suggestCommand("watch")} creates drafts and keeps them current`,
    });
  }
  operation.warn(message);
  return pins;
}
