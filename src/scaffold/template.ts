import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { visit } from "yaml";
import { SkillkitError } from "../base/error.js";
import { formatBytes, formatCount } from "../base/format.js";
import { resolvePackagePath } from "../base/package.js";
import { isDirectory, resolveUserPath, toDisplayPath } from "../base/paths.js";
import { suggestAlternatives } from "../base/suggest.js";
import { decodeText, readTextFile } from "../base/text.js";
import { MAX_BUNDLE_BYTES } from "../platform/api-limits.js";
import { SKILL_FILE, TEMPLATE_FILE, TOOL_DIRECTORIES } from "../project/names.js";
import type { BundleFile } from "../skill/bundle/bundle.js";
import { isBinary } from "../skill/bundle/digest.js";
import { TEMPLATES } from "./built-in-templates.js";
import { getTextField, joinSkillText, quoteString, splitSkillText } from "./skill-text.js";
import { createTextFile, formatTitle, type Starter } from "./starter.js";

const MAX_TEMPLATE_FILES = 1000;
const EXCLUDED_FILE_NAME = /^(\.env.*|\.DS_Store|Thumbs\.db)$/;
const DESCRIPTION_PLACEHOLDER = /(["']?)\{\{ ?description ?\}\}\1/g;

/** `template` is a built-in template's name, or a directory relative to `cwd`. */
export function createTemplateStarter(template: string, cwd: string): Starter {
  const dir = resolveTemplateDirectory(template, cwd);
  const files = readFiles(dir, cwd);
  const mainFileName = [TEMPLATE_FILE, SKILL_FILE].find((name) => files.some(({ path }) => path === name));
  if (mainFileName === undefined)
    throw createInvalidTemplateError(dir, `has no ${TEMPLATE_FILE} or ${SKILL_FILE}`, "add one at its top level", cwd);
  const mainFile = join(dir, mainFileName);
  const text = readTextFile({ file: mainFile, code: "template-invalid", cwd }, MAX_BUNDLE_BYTES);
  const otherFiles = files.filter(({ path }) => path !== TEMPLATE_FILE && path !== SKILL_FILE);
  const parseSource = (name: string) => splitSkillText(fillName(text, name), mainFile, cwd);

  return {
    getDefaultDescription(name) {
      const templateDescription = getTextField(parseSource(name), "description");
      return templateDescription?.match(DESCRIPTION_PLACEHOLDER) ? undefined : templateDescription;
    },
    render(name, description) {
      const source = parseSource(name);
      // An existing skill can be used as a template, so the mount path in its commands is rewritten.
      const templateMountPath = `/skills/${getTextField(source, "name") ?? name}/`;
      const fillPlaceholders = (content: string, isProse: boolean) =>
        fillName(content.replaceAll(templateMountPath, `/skills/${name}/`), name).replace(
          DESCRIPTION_PLACEHOLDER,
          (_, quote) => (isProse ? `${quote}${description}${quote}` : quoteString(description)),
        );
      visit(source.frontmatter, {
        Scalar(_, node) {
          if (typeof node.value === "string") node.value = fillPlaceholders(node.value, true);
        },
      });
      const skillText = joinSkillText({ ...source, body: fillPlaceholders(source.body, true) }, { name, description });
      const filledFiles = otherFiles.map((file) => ({
        ...fillFile(file, fillPlaceholders),
        path: fillName(file.path, name),
      }));
      return { files: [createTextFile(SKILL_FILE, skillText), ...filledFiles], remarks: [] };
    },
  };
}

function resolveTemplateDirectory(template: string, cwd: string): string {
  if (Object.hasOwn(TEMPLATES, template)) return resolvePackagePath("templates", template);
  if (template !== "" && isDirectory(resolveUserPath(template, cwd))) return resolveUserPath(template, cwd);
  throw new SkillkitError("template-not-found", `no template or directory is called "${template}"`, {
    help: suggestAlternatives(template, Object.keys(TEMPLATES)),
  });
}

function readFiles(dir: string, cwd: string): BundleFile[] {
  const files: BundleFile[] = [];
  let totalBytes = 0;
  const visitDirectory = (prefix: string) => {
    for (const name of readdirSync(join(dir, prefix))) {
      if (TOOL_DIRECTORIES.has(name) || EXCLUDED_FILE_NAME.test(name)) continue;
      const path = `${prefix}${name}`;
      const stats = statSync(join(dir, path));
      if (stats.isDirectory()) visitDirectory(`${path}/`);
      if (!stats.isFile()) continue;
      totalBytes += stats.size;
      if (totalBytes > MAX_BUNDLE_BYTES || files.length === MAX_TEMPLATE_FILES) {
        const limits = `${formatCount(MAX_TEMPLATE_FILES, "file")} or ${formatBytes(MAX_BUNDLE_BYTES)}`;
        throw createInvalidTemplateError(
          dir,
          `contains more than ${limits}`,
          "pass the directory of a single template",
          cwd,
        );
      }
      files.push({ path, content: readFileSync(join(dir, path)), executable: (stats.mode & 0o100) !== 0 });
    }
  };
  visitDirectory("");
  return files;
}

function fillName(text: string, name: string): string {
  return text.replace(/\{\{ ?(name|title) ?\}\}/g, (_, placeholder) =>
    placeholder === "name" ? name : formatTitle(name),
  );
}

/** Returns `file` with its placeholders filled in. A binary file, or a file with no placeholder, is returned unchanged. */
function fillFile(file: BundleFile, fillPlaceholders: (content: string, isProse: boolean) => string): BundleFile {
  const text = isBinary(file.content) ? undefined : decodeText(file.content);
  const filledText = text && fillPlaceholders(text, /\.(md|txt)$/i.test(file.path));
  return filledText && filledText !== text ? { ...file, content: Buffer.from(filledText) } : file;
}

function createInvalidTemplateError(dir: string, reason: string, help: string, cwd: string): SkillkitError {
  return new SkillkitError("template-invalid", `the template ${toDisplayPath(dir, cwd)} ${reason}`, { help });
}
