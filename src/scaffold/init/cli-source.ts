// Determines where the workflows install skillkit from: the project's dependency, or a vendored tarball.

import { existsSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import * as v from "valibot";
import { runGit } from "../../base/git.js";
import { isDirectory, isInside, toDisplayPath } from "../../base/paths.js";

const PACKAGE_NAME = "skillkit-cli";

const Dependencies = v.optional(v.looseObject({ [PACKAGE_NAME]: v.optional(v.string()) }), {});
const Manifest = v.pipe(
  v.string(),
  v.trim(),
  v.parseJson(),
  v.object({ dependencies: Dependencies, devDependencies: Dependencies }),
);

export interface CliDependency {
  /** The absolute path of the package.json that declares it. */
  manifestFile: string;
  specifier: string;
}

/** Returns the nearest dependency on `PACKAGE_NAME` in the package.json files from `directory` up to `repositoryRoot`. */
export function findCliDependency(directory: string, repositoryRoot: string): CliDependency | undefined {
  const manifestFile = join(directory, "package.json");
  const manifest = v.safeParse(Manifest, existsSync(manifestFile) && readFileSync(manifestFile, "utf8"));
  const { dependencies, devDependencies } = manifest.success ? manifest.output : {};
  const specifier = devDependencies?.[PACKAGE_NAME] ?? dependencies?.[PACKAGE_NAME];
  if (specifier) return { manifestFile, specifier };
  return directory === repositoryRoot ? undefined : findCliDependency(dirname(directory), repositoryRoot);
}

/** Returns a message with the cause and the fix if a fresh clone could not install the dependency. */
export async function findInstallError(
  { manifestFile, specifier }: CliDependency,
  repositoryRoot: string,
): Promise<string | undefined> {
  const path = /^(?:file:|link:|(?=[./]))(.*)/.exec(specifier)?.[1];
  if (path === undefined) return undefined;
  const file = resolve(dirname(manifestFile), path);
  const prefix = `${toDisplayPath(manifestFile, repositoryRoot)} takes ${PACKAGE_NAME} from ${path}, which a fresh clone`;
  const alternative = "depend on a git or tarball URL instead";
  if (!isInside(repositoryRoot, file) || isDirectory(file)) return `${prefix} cannot install: ${alternative}`;
  const isIgnored = (await runGit(repositoryRoot, "check-ignore", "--", file)) !== undefined;
  return isIgnored
    ? `${prefix} does not have because git ignores it: \`git add --force\` it, or ${alternative}`
    : undefined;
}
