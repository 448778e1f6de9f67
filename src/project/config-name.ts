import { statSync } from "node:fs";
import { join } from "node:path";
import { findClosestMatch } from "../base/suggest.js";
import { readTextFile } from "../base/text.js";
import { createFileError, type UserFile } from "../base/user-file.js";
import { CONFIG_FILE } from "./names.js";

const ALTERNATE_CONFIG_NAME =
  /^\.?skillkit[._-]?(config|conf|rc)(\.(json[c5]?|ya?ml|toml|[cm]?[jt]s))?(\.txt|\.json)?$/i;
/** Reports and other tools' files also use these names, so such a file counts as a config only if it contains `requireTests`. */
const AMBIGUOUS_CONFIG_NAME = /^\.?skillkit\.(json[c5]?|ya?ml|toml)$/i;
const MAX_SEARCHED_BYTES = 1_000_000;

/** Throws if one of `names` in `directory` is a misnamed config, whose `requireTests` would be silently ignored. */
export function assertNoMisnamedConfig(directory: string, names: readonly string[], cwd: string): void {
  const hasConfig = names.includes(CONFIG_FILE);
  for (const name of names.filter((entryName) => entryName !== CONFIG_FILE)) {
    const file: UserFile = { file: join(directory, name), code: "config-invalid", cwd };
    // If `CONFIG_FILE` exists, a similar name is a copy or an editor backup.
    const isTypo = !hasConfig && !/[~#]$/.test(name) && findClosestMatch(name, [CONFIG_FILE], 2) !== undefined;
    const isIntendedConfig =
      isTypo || ALTERNATE_CONFIG_NAME.test(name) || (AMBIGUOUS_CONFIG_NAME.test(name) && hasRequireTests(file));
    if (!isIntendedConfig || !statSync(file.file, { throwIfNoEntry: false })?.isFile()) continue;
    throw createFileError(
      file,
      "is not a recognized config file name, so its settings, including requireTests, would be ignored",
      {
        help: `${hasConfig ? "move its settings into" : "rename it to"} ${CONFIG_FILE}, which is JSON and may have comments`,
      },
    );
  }
}

export function hasRequireTests(file: UserFile): boolean {
  try {
    return /\brequireTests["']?\s*[:=]/.test(readTextFile(file, MAX_SEARCHED_BYTES));
  } catch {
    // An unreadable, binary or oversized file is not a config.
    return false;
  }
}
