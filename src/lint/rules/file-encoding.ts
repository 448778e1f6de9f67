import { isUtf8 } from "node:buffer";
import { createSkillWithBody } from "../examples.js";
import type { Rule } from "../rule.js";
import { REAL_SKILLS } from "../sources.js";

/** Excludes HTML and XML, which declare their own encoding. */
const PLAIN_TEXT = /\.(?:txt|rst|adoc|json|jsonl|ya?ml|toml|csv|tsv|sql)$/i;
const PYTHON_DECLARATION = /^(?:.*\n)?[ \t]*#.*coding[:=](?![ \t]*utf-?8)/i;
const HELP = "save it with the UTF-8 encoding";

export const fileEncoding: Rule = {
  id: "file-encoding",
  summary: "A text file is not UTF-8",
  reason:
    "The container reads text as UTF-8, so a Windows-1252, Shift-JIS or UTF-16 file gives the model an error or garbled text, and Python rejects such a script. The rule ignores data files in sample or test directories, and scripts that declare their encoding.",
  source: REAL_SKILLS,
  severity: "warning",
  examples: {
    bad: createSkillWithBody("Read `menu.md`.", { "menu.md": { latin1: "Café crème\n" } }),
    good: createSkillWithBody("Read `menu.md`.", { "menu.md": "Café crème\n" }),
  },
  *check({ selection, texts, binaryPaths }) {
    for (const { path, read } of selection.files) {
      const file = texts.get(path);
      const isData = PLAIN_TEXT.test(path) && !/(?:^|\/)(?:examples?|samples?|fixtures|tests?)\//.test(path);
      // `file-unparsed` reports UTF-16 Markdown and scripts.
      if (!file && isData && binaryPaths.includes(path) && /^(?:fffe|feff)$/.test(read().toString("hex", 0, 2))) {
        yield { path, message: `${path} is UTF-16, not UTF-8`, help: HELP };
      }
      const start = file && (isData || file.kind !== "data") ? file.text.indexOf("\ufffd") : -1;
      if (!file || start === -1 || isUtf8(read())) continue;
      if (file.kind === "python" && PYTHON_DECLARATION.test(file.text)) continue;
      yield { file, span: { start, end: start + 1 }, message: `${path} is not UTF-8`, help: HELP };
    }
  },
};
