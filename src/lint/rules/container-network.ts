import { memoizeByKey } from "../../base/memoize.js";
import type { SourceFile } from "../../skill/source-file.js";
import type { Span } from "../../syntax/lines.js";
import type { FunctionCall } from "../../syntax/script-parts.js";
import { type CommandPattern, findMatchingCommands } from "../commands.js";
import { createSkillWithBody } from "../examples.js";
import type { Rule } from "../rule.js";
import { CONTAINER_DOCS } from "../sources.js";

const COMMAND: CommandPattern = {
  programs: /\b(?:curl|wget|git|gh|docker|ssh|scp)\b/g,
  start:
    /^(?:(?:curl|wget|ssh|scp)(?= )|(?:git clone|gh (?:api|pr|issue|repo|run|release|auth|workflow)|docker pull)(?!\S))/,
};
/** Matches possible network calls. To save time, a script is parsed only up to the last match. */
const CALL_SEARCH = {
  python: /\b(?:(?:requests|httpx)\s*\.\s*\w+|urlopen|urlretrieve|HTTPSConnection)\s*\(/g,
  javascript: /\b(?:axios|fetch)\b/g,
};
const LIBRARY_CALL = /^(?:(?:requests|httpx)\.(?:get|post|put|patch|delete|head|request)|axios\.(?:get|post))$/;
const STANDARD_CALL = /\b(?:urlopen|urlretrieve|HTTPSConnection)$/;
const LOOPBACK_ADDRESS = /localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\]/;

export const containerNetwork: Rule = {
  id: "container-network",
  summary: "The skill calls the network",
  reason:
    "The API's container has no network access. The rule ignores requests to localhost, and the commands in a guide, which is a skill with no script and many code samples.",
  source: CONTAINER_DOCS,
  severity: { api: "warning" },
  examples: {
    bad: createSkillWithBody("```bash\ncurl https://tea.example/rates.csv\n```"),
    good: createSkillWithBody("Read `rates.csv`.", { "rates.csv": "green,4\n" }),
  },
  *check(skill) {
    const createViolation = (file: SourceFile, span: Span, name: string) => ({
      file,
      span,
      cause: "network",
      message: `\`${name}\` needs the network, which the API's container does not have`,
      help: "bundle the data, attach it to the request, or pass the skill's intended surface to `--surface`",
    });
    for (const { file, span, name, args } of findMatchingCommands(skill, COMMAND)) {
      if (!isLocalRequest(file, args.join(" "))) yield createViolation(file, span, name);
    }
    for (const file of skill.activeScripts)
      for (const call of findNetworkCalls(file)) yield createViolation(file, call, call.name);
  },
};

/** Whether `args` has a loopback address, or has no URL while every URL in the script `file` is a loopback address. */
function isLocalRequest(file: SourceFile, args: string): boolean {
  return (
    LOOPBACK_ADDRESS.test(args) || (file.script !== undefined && !args.includes("://") && analyzeUrls(file).areLocal)
  );
}

const analyzeUrls = memoizeByKey(({ text }: SourceFile) => {
  const urlLines = text.match(/^(?![ \t]*(?:#|\/\/|\*)).*https?:\/\/.*/gm) ?? [];
  return { areLocal: urlLines.length > 0 && urlLines.every((line) => LOOPBACK_ADDRESS.test(line)) };
});

function* findNetworkCalls(file: SourceFile): Generator<FunctionCall> {
  const { script, kind, text } = file;
  if (!script || (kind !== "python" && kind !== "javascript")) return;
  if (kind === "python" && !/requests|httpx|urllib|http\.client/.test(text)) return;
  const calls = script.findCallsUpTo(CALL_SEARCH[kind]);
  const imports =
    calls.length > 0 ? script.findImports(({ specifier }) => /^(?:requests|httpx|axios)$/.test(specifier)) : [];
  const libraries = new Set(imports.map(({ specifier }) => specifier));
  for (const call of calls) {
    const { name, end } = call;
    const standardName = STANDARD_CALL.exec(name)?.[0];
    // `requests` can also be the name of a variable, so the script must import the library.
    const isLibrary = LIBRARY_CALL.test(name) && libraries.has(name.split(".")[0] ?? "");
    const isNetwork = standardName || isLibrary || (name === "fetch" && kind === "javascript");
    if (!isNetwork || isLocalRequest(file, text.slice(end, end + 100))) continue;
    yield standardName ? { name: standardName, start: end - standardName.length, end } : call;
  }
}
