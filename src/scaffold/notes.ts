import { basename, dirname, parse } from "node:path";
import * as v from "valibot";
import { stringify } from "yaml";
import { SkillkitError } from "../base/error.js";
import { toDisplayPath } from "../base/paths.js";
import { readTextFile } from "../base/text.js";
import { MAX_BUNDLE_BYTES } from "../platform/api-limits.js";
import { EVALS_DIRECTORY, SKILL_FILE } from "../project/names.js";
import { suggestName } from "../skill/name.js";
import { Markdown } from "../syntax/markdown.js";
import type { Block } from "../syntax/markdown-blocks.js";
import { getTextField, joinSkillText, moveKeysToMetadata, splitSkillText } from "./skill-text.js";
import { createTextFile, formatTitle, type Starter } from "./starter.js";

const MAX_SUMMARY_LENGTH = 300;
const MAX_EXPECTED_LINES = 5;

/** Creates a starter from the prompt or runbook in `file`, whose text becomes the skill's instructions verbatim. */
export function createNotesStarter(file: string, cwd: string): Starter {
  const text = readTextFile({ file, code: "notes-invalid", cwd }, MAX_BUNDLE_BYTES);
  if (isJsonDocument(text)) {
    throw new SkillkitError(
      "notes-invalid",
      `--from takes Markdown or plain text, but ${toDisplayPath(file, cwd)} is JSON`,
      {
        help: "copy the instructions into a Markdown file, or omit --from to start from a template",
      },
    );
  }
  const notes = splitSkillText(text, file, cwd);
  if (notes.body.trim() === "") {
    throw new SkillkitError("notes-invalid", `${toDisplayPath(file, cwd)} contains no instructions`, {
      help: "add instructions to the file, or omit --from to start from a template",
    });
  }
  const notesName = getTextField(notes, "name");
  const notesDescription = getTextField(notes, "description");
  const markdown = new Markdown(notes.body);
  const headings = markdown
    .headings()
    .map(({ start, end }) => notes.body.slice(start, end).split("\n")[0]?.trim() ?? "");
  const getTopic = (name: string) =>
    toPlainText(
      markdown,
      markdown.headings().find(({ headingLevel }) => headingLevel === 1),
    ) || formatTitle(name);
  const inferDescription = (name: string) =>
    `${extractSummary(markdown)} Use when the user asks about: ${getTopic(name)}.`.trim();

  return {
    name: suggestName(notesName ?? getBaseName(file)),
    getDefaultDescription: (name) => notesDescription ?? inferDescription(name),
    render(name, description) {
      const source = splitSkillText(text, file, cwd);
      const movedKeys = moveKeysToMetadata(source);
      const remarks = [
        notesName !== undefined && notesName !== name && `the name "${notesName}" in the notes became ${name}`,
        movedKeys.length > 0 && `moved ${movedKeys.join(", ")} under metadata, because the API accepts no other keys`,
        description === inferDescription(name) &&
          "the description is a guess from the first lines; it decides when the skill is used",
      ].filter((remark) => remark !== false);
      const expectedLines = headings.length > 0 ? headings : notes.body.trim().split("\n", 1);
      const files = [
        createTextFile(SKILL_FILE, joinSkillText(source, { name, description })),
        createTextFile(`${EVALS_DIRECTORY}/cases.yaml`, renderCases(name, getTopic(name), expectedLines)),
      ];
      return { files, remarks };
    },
  };
}

/** Whether `text` is one JSON object or array, or JSON Lines of them, such as a saved API response or transcript. */
function isJsonDocument(text: string): boolean {
  const isContainer = (json: string) => /^\s*[[{]/.test(json) && v.is(v.pipe(v.string(), v.parseJson()), json);
  return (
    isContainer(text) ||
    text
      .trim()
      .split(/[\r\n]+/)
      .every(isContainer)
  );
}

/** Returns the file name without its extension, or the directory name for a generic name such as README. */
function getBaseName(file: string): string {
  const { name } = parse(file);
  return /^(skill|readme|index)$/i.test(name) ? basename(dirname(file)) : name;
}

/** Returns the first sentence of the first paragraph, or "" if it is longer than `MAX_SUMMARY_LENGTH`. */
function extractSummary(markdown: Markdown): string {
  const paragraph = markdown.blocks.find(
    ({ kind, start, end }) => kind === "paragraph" && /^\s*\p{L}/u.test(markdown.text.slice(start, end)),
  );
  const sentence = toPlainText(markdown, paragraph).split(/(?<=[.!?]) /, 1)[0] ?? "";
  return sentence.length > MAX_SUMMARY_LENGTH ? "" : sentence.replace(/(?<=[^.!?。]):?$/, ".").replace(":.", ".");
}

/** Returns `block` as one line, without angle brackets, which the API rejects in a description. */
function toPlainText(markdown: Markdown, block: Block | undefined): string {
  return (block ? markdown.getPlainText(block) : "")
    .slice(0, 2 * MAX_SUMMARY_LENGTH)
    .replace(/[<>]/g, "")
    .replace(/\s+/g, " ")
    .trim();
}

function renderCases(name: string, topic: string, expectedLines: string[]): string {
  const cases = [
    {
      name: "ships-its-instructions",
      run: `cat /skills/${name}/${SKILL_FILE}`,
      expect: { exitCode: 0, text: { contains: expectedLines.slice(0, MAX_EXPECTED_LINES) } },
    },
    {
      name: "asked-about-the-topic",
      prompt: `Help me with this, our usual way: ${topic}`,
      expect: { triggered: true },
    },
    { name: "unrelated-question", prompt: "What is the capital of Peru?", expect: { triggered: false } },
  ];
  return stringify({ cases }, { lineWidth: 0 });
}
