import { join, posix } from "node:path";
import { parseJson } from "../../base/json.js";
import { validateData } from "../../base/schema.js";
import { decodeText } from "../../base/text.js";
import type { PluginSnapshot } from "../../lockfile/plugin-snapshot.js";
import {
  AGENT_PLUGINS_MANIFEST,
  CLAUDE_DIRECTORY,
  CLAUDE_MANIFEST,
  getDefaultSkillPath,
} from "../../platform/plugin-layout.js";
import { JsonFields } from "../../project/plugin-config.js";
import { listFieldPaths } from "../../project/plugin-manifests.js";
import type { BundleFile } from "../../skill/bundle/bundle.js";
import type { SelectionContext } from "../../skill/bundle/exclusions.js";
import { isInToolDirectory } from "../../skill/bundle/portable.js";
import { CLIENT_PARSED_FILE } from "./check-files.js";
import { isWithinPath, normalizePath } from "./files.js";

type Fields = Record<string, unknown>;

export interface MemberSkill {
  name: string;
  files: readonly BundleFile[];
  /** The absolute path of its source directory, if that is known. */
  sourceDirectory: string | undefined;
}

export interface PluginFile extends BundleFile {
  /** The absolute path that it was read from, if that is known. */
  sourceFile: string | undefined;
  /** The skill that it belongs to, and that skill's directory in the plugin. Absent for a file outside any skill. */
  skill?: Pick<MemberSkill, "sourceDirectory"> & { path: string };
}

/** A plugin's content in its final layout, before its version is computed. */
export interface AssembledPlugin {
  name: string;
  /** The fields of Claude Code's manifest. `version` is the one that the source declares, if any. */
  manifest: Fields & { name: string; description: string };
  /** The fields of a `plugin.json` that the source has at its root, for other clients. */
  portableManifest: Fields | undefined;
  /** Additional fields of its marketplace entry. */
  entry: Fields;
  /** Every file except the two manifests. */
  files: PluginFile[];
  skills: MemberSkill[];
  /** The absolute path of the directory that its non-skill files were read from. */
  sourceDirectory: string | undefined;
}

export interface PluginInputs {
  name: string;
  snapshot: PluginSnapshot;
  pluginFiles: readonly BundleFile[];
  skills: MemberSkill[];
  /** Claude Code's validator warns of a manifest with no author. */
  defaultAuthor: object | undefined;
}

export function assemblePlugin(project: SelectionContext, inputs: PluginInputs): AssembledPlugin {
  const { name, snapshot, pluginFiles, skills } = inputs;
  const sourceDirectory = snapshot.files && join(project.root, snapshot.files.directory);
  const customPaths = new Map(Object.entries(snapshot.skillPaths ?? {}));
  const getSkillPath = (skill: MemberSkill) => customPaths.get(skill.name) ?? getDefaultSkillPath(skill.name);
  const skillFiles = skills.flatMap((skill) =>
    skill.files
      .filter(({ path }) => !isInToolDirectory(path))
      .map((file) => ({
        ...file,
        path: posix.join(getSkillPath(skill), file.path),
        sourceFile: skill.sourceDirectory && join(skill.sourceDirectory, file.path),
        skill: { path: getSkillPath(skill), sourceDirectory: skill.sourceDirectory },
      })),
  );
  const allFiles: PluginFile[] = [
    ...pluginFiles.map((file) => ({
      ...removeByteOrderMark(file),
      sourceFile: sourceDirectory && join(sourceDirectory, file.path),
    })),
    ...skillFiles,
  ];
  const readManifest = (path: string) => {
    const file = allFiles.find((candidate) => candidate.path === path);
    return file && parseJsonFields(project, file);
  };
  const manifest = mergeManifest(inputs, readManifest(CLAUDE_MANIFEST));
  return {
    name,
    manifest: { ...manifest, skills: listManifestSkills(manifest.skills, skills.map(getSkillPath)) },
    portableManifest: readManifest(AGENT_PLUGINS_MANIFEST),
    entry: snapshot.entry ?? {},
    files: allFiles.filter(({ path }) => path !== CLAUDE_MANIFEST && path !== AGENT_PLUGINS_MANIFEST),
    skills,
    sourceDirectory,
  };
}

/** Throws `plugin-invalid` unless `file` holds a JSON object. */
export function parseJsonFields({ root, cwd }: SelectionContext, { path, content, sourceFile }: PluginFile): Fields {
  const options = { file: sourceFile ?? join(root, path), code: "plugin-invalid", cwd } as const;
  const { data, source } = parseJson(decodeText(content) ?? "", options);
  return validateData(JsonFields, data, source);
}

/** The source manifest's `name` is kept, because the client prefixes skills and commands with it. */
function mergeManifest({ name, snapshot, defaultAuthor }: PluginInputs, sourceManifest: Fields | undefined) {
  const fields = { ...sourceManifest, ...snapshot.manifest };
  const getText = (value: unknown, fallback: string) => (typeof value === "string" ? value : fallback);
  const manifest: AssembledPlugin["manifest"] = {
    ...fields,
    name: getText(fields.name, name),
    description: getText(fields.description, getText(snapshot.entry?.description, `The ${name} plugin.`)),
    author: fields.author ?? defaultAuthor,
  };
  return manifest;
}

/**
 * Returns the manifest's `skills` field: `skillPaths`, plus the `declaredPaths` that are inside a member skill. Paths
 * of the form `skills/<name>` are omitted, because Claude Code discovers them by default.
 */
function listManifestSkills(declaredPaths: unknown, skillPaths: string[]): string[] | undefined {
  const nestedPaths = listFieldPaths(declaredPaths)
    .map(normalizePath)
    .filter((path) => skillPaths.some((skillPath) => isWithinPath(skillPath, path)));
  const paths = [...new Set([...skillPaths, ...nestedPaths])].filter((path) => !/^skills(\/[^/]+)?$/.test(path));
  return paths.length > 0 ? paths.map((path) => (path === "." ? "./" : `./${path}`)) : undefined;
}

/** The client does not parse frontmatter or JSON that follows a byte-order mark. */
function removeByteOrderMark(file: BundleFile): BundleFile {
  const text = CLIENT_PARSED_FILE.test(file.path) ? decodeText(file.content) : undefined;
  return text === undefined ? file : { ...file, content: Buffer.from(text) };
}

/** A reason why an assembled plugin would not work once it is installed. */
export interface PluginViolation {
  /** The rest of a sentence that starts with "the plugin <name> ". */
  message: string;
  help: string;
  /** An absolute path. */
  file?: string;
}

/** Returns a function that tells whether a path, relative to the plugin root, is a file or a directory of `plugin`. */
export function createPathLookup({ files }: AssembledPlugin): (path: string) => boolean {
  const paths = new Set([".", CLAUDE_DIRECTORY, CLAUDE_MANIFEST, AGENT_PLUGINS_MANIFEST]);
  for (const file of files) {
    for (let path = file.path; !paths.has(path); path = posix.dirname(path)) paths.add(path);
  }
  return (path) => paths.has(normalizePath(path));
}
