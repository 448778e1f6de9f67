import type { SourceFile } from "../../skill/source-file.js";
import { getMatchSpan, type Span } from "../../syntax/lines.js";
import { createSkillWithBody } from "../examples.js";
import { isExample } from "../references/keyword-features.js";
import { TextContext } from "../references/text-context.js";
import type { Rule } from "../rule.js";
import { CONTAINER_DOCS } from "../sources.js";

const HOME_DIRECTORY = /(?:(?<![\w.])\/(?:Users|home)\/|[A-Z]:\\{1,2}Users\\{1,2})([\w.-]{1,64})[/\\][\w./\\-]{0,200}/g;
const INSTALL_DIRECTORY = /(?:~|\$HOME|\$\{HOME\})\/\.[\w-]{1,30}\/(?:skills|plugins)\/[\w./-]{1,200}\.\w{1,5}\b/g;
/** Placeholder user names, and accounts that exist in containers. */
const GENERIC_USER_NAME =
  /^(?:user(?:name)?\d?|name|me|you|your.*|my.*|example|foo|x+|\.+|dev|developer|alice|bob|john.*|jane.*|claude|app(?:user)?|node|runner|ubuntu|linuxbrew|shared|public|.|(?:some|test|other|any|the)[_-]?(?:user|one|body)?|usu[aá]rio|utilisateur|benutzer)$/i;

const COMMENT = /(?:^|\s)(?:#|\/\/|\*) /;

export const containerHostPath: Rule = {
  id: "container-host-path",
  summary: "A path exists only on the author's machine",
  reason: "In the API's container the skill is at `/skills/<name>/`, and the author's home directory does not exist.",
  source: CONTAINER_DOCS,
  severity: { api: "warning" },
  examples: {
    bad: createSkillWithBody("Read `/Users/mlopez/notes/rates.csv`."),
    good: createSkillWithBody("Read `rates.csv`.", { "rates.csv": "green,4\n" }),
  },
  *check(skill) {
    const createViolation = (file: SourceFile, match: RegExpExecArray, cause: string) => ({
      file,
      span: getMatchSpan(match),
      cause,
      message: `${match[0]} is a path on a local machine, and does not exist in the API's container`,
      help: "bundle the file, and use a path relative to the skill directory",
    });
    for (const file of [...skill.graph.texts.filter(({ kind }) => kind === "markdown"), ...skill.activeScripts]) {
      const shouldReport = (match: RegExpExecArray) => {
        if (file.kind !== "markdown")
          return !COMMENT.test(
            file.text.slice(Math.max(file.lines.getLineSpanAt(match.index).start, match.index - 200), match.index),
          );
        // Markdown files other than SKILL.md often contain sample output, so their paths are reported only if they
        // include the skill's name.
        const isSkillPath = file === skill.entry || (!file.isSample && match[0].includes(skill.directory.name));
        return isSkillPath && isInstruction(file, getMatchSpan(match));
      };
      for (const match of /Users|\/home\//.test(file.text) ? file.text.matchAll(HOME_DIRECTORY) : []) {
        if (!GENERIC_USER_NAME.test(match[1] ?? "") && shouldReport(match))
          yield createViolation(file, match, match[1] ?? "");
      }
      for (const match of file === skill.entry ? file.text.matchAll(INSTALL_DIRECTORY) : []) {
        if (match[0].includes(`/${skill.directory.name}/`) && shouldReport(match))
          yield createViolation(file, match, "installed");
      }
    }
  },
};

function isInstruction(file: SourceFile, span: Span): boolean {
  const textContext = new TextContext(file.markdown, span);
  return textContext.textKind !== "comment" && textContext.textKind !== "code" && !isExample(textContext);
}
