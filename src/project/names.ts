import * as v from "valibot";
import { SkillkitError } from "../base/error.js";

export const CONFIG_FILE = "skillkit.config.json";
export const BASELINE_FILE = "skillkit.baseline.json";
export const IGNORE_FILE = ".skillignore";
export const STATE_DIRECTORY = ".skillkit";
export const SKILL_FILE = "SKILL.md";
/** Differs from `SKILL_FILE`, so that discovery does not treat a template as a skill. */
export const TEMPLATE_FILE = "SKILL.template.md";
export const EVALS_DIRECTORY = "evals";
/** A subdirectory of `EVALS_DIRECTORY`. */
export const RECORDINGS_DIRECTORY = "recordings";
/** Lists the skills that `install` wrote to the same directory, so that discovery skips those copies. */
export const INSTALL_RECORD = ".skillkit-installed.json";
/** Lists the files that `pack` wrote to the same directory. Discovery skips that directory. */
export const PACK_RECORD = ".skillkit-packed.json";
/** Records which pins each `pins --out` file in the same directory follows, unless the file's own header states that. */
export const PINS_RECORD = ".skillkit-pins.json";
export const LOCKFILE_PATTERN = /^lockfile\.skills(\.[a-z0-9_-]+)?\.json$/;

export const DEFAULT_ENVIRONMENT = "production";

/** Version-control, dependency and cache directories. They are never searched for skills, and never ship. */
export const TOOL_DIRECTORIES: ReadonlySet<string> = new Set([
  ".git",
  ".hg",
  ".svn",
  ".jj",
  STATE_DIRECTORY,
  "node_modules",
  ".venv",
  ".tox",
  "__pycache__",
  ".pytest_cache",
  ".mypy_cache",
  ".ruff_cache",
  ".ipynb_checkpoints",
  ".cache",
  ".idea",
  ".vscode",
  "__MACOSX",
]);

/** A skill name from a stored file or the API. It is used as a directory name, so it is validated strictly. */
export const SkillName = v.pipe(v.string(), v.regex(/^[a-z0-9-]{1,64}$/, "is not a valid skill name"));

const NAME_PATTERN = "[a-z][a-z0-9_-]{0,63}";

/**
 * Returns a schema for names that match `NAME_PATTERN` but not `reservedPattern`. Both are combined into one regex, because JSON
 * Schema allows only one `pattern`. A reserved name gets `reservedMessage`, and a malformed name gets a general message.
 */
function createNameSchema(reservedPattern: string, reservedMessage: string) {
  const formatMessage = ({ input }: { input: string }) =>
    new RegExp(`^${NAME_PATTERN}$`).test(input)
      ? reservedMessage
      : "should start with a letter and contain only a-z, 0-9, - and _";
  return v.pipe(v.string(), v.regex(new RegExp(`^(?!(?:${reservedPattern})$)${NAME_PATTERN}$`), formatMessage));
}

/** An environment name is accepted as a version specifier, so it must not look like any other specifier. */
export const EnvironmentName = createNameSchema(
  "v\\d+|latest|folder|none|skver_.*|skill_.*|constructor",
  "is reserved: it could be read as a version",
);

export const TargetName = createNameSchema("local", "is the built-in local target, which has no settings");

export const SetName = createNameSchema("constructor", "is reserved");

export function validateEnvironmentName(name: string): string {
  const result = v.safeParse(EnvironmentName, name);
  if (result.success) return name;
  throw new SkillkitError("usage", `the environment name "${name}" ${result.issues[0].message}`, {
    help: "use a name such as production or staging",
  });
}
