import type { Option } from "commander";
import { listEnvironmentChoices, listSkillChoices, listTargetChoices } from "../operations/completion-choices.js";
import type { CallerContext } from "../operations/context.js";
import { listRules } from "../operations/rules.js";
import { validateEnvironmentName } from "../project/names.js";
import { TEMPLATES } from "../scaffold/built-in-templates.js";
import type { Catalog } from "./command.js";

/** Each script passes the words typed so far to `skillkit completion <shell> --`, and never evaluates the output. */
export const COMPLETION_SCRIPTS = {
  bash: `_skillkit() {
  local IFS=$'\\n'
  read -r -d '' -a COMPREPLY < <(skillkit completion bash -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
  return 0
}
complete -o default -F _skillkit skillkit`,
  zsh: `_skillkit() {
  local -a found=(\${(f)"$(skillkit completion zsh -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  compadd -a found || _files
}
compdef _skillkit skillkit`,
  fish: `function __skillkit
  set -l current (commandline -ct)
  skillkit completion fish -- (commandline -opc)[2..] "$current" 2>/dev/null
end
complete -c skillkit -a '(__skillkit)'`,
};

/** Returns the completions of the last element of `words`, which may be an empty string. */
export async function listCompletions(context: CallerContext, catalog: Catalog, words: string[]): Promise<string[]> {
  const prefix = words.at(-1) ?? "";
  return [...new Set(await listCandidates(context, catalog, words.slice(0, -1), prefix))]
    .filter((candidate) => candidate.startsWith(prefix))
    .sort();
}

async function listCandidates(
  context: CallerContext,
  catalog: Catalog,
  [name, ...rest]: string[],
  prefix: string,
): Promise<readonly string[]> {
  if (name === "help" && prefix.startsWith("-")) return ["--all"];
  if (name === undefined || name === "help") return catalog.names;
  if (!catalog.names.includes(name)) return [];
  const { options = [], arguments: declaredArguments = [] } = await catalog.load(name);
  const findValueOption = (word: string | undefined) =>
    options.find(({ long, short, required }) => required && word !== undefined && (word === long || word === short));
  const option = findValueOption(rest.at(-1));
  if (option) return listOptionValues(context, option);
  if (prefix.startsWith("-")) return [...options.flatMap(({ long }) => long ?? []), "--json", "--help"];

  const argumentIndex = rest.filter((word, index) => !word.startsWith("-") && !findValueOption(rest[index - 1])).length;
  const argument = declaredArguments[argumentIndex] ?? declaredArguments.find(({ variadic }) => variadic);
  return argument?.argChoices ?? VALUE_PROVIDERS[argument?.name() ?? ""]?.(context) ?? [];
}

const listVersionChoices = (context: CallerContext) => ["latest", ...listEnvironmentChoices(context)];

/** Keyed by argument name or long flag. */
const VALUE_PROVIDERS: Record<string, (context: CallerContext) => string[] | Promise<string[]>> = {
  skill: listSkillChoices,
  skills: listSkillChoices,
  version: listVersionChoices,
  A: listVersionChoices,
  B: listVersionChoices,
  id: async (context) => (await listRules(context, {})).rules.map(({ id }) => id),
  "--against": (context) => ["none", ...listVersionChoices(context)],
  "--version": listVersionChoices,
  "--template": () => Object.keys(TEMPLATES),
  "--target": listTargetChoices,
};

async function listOptionValues(
  context: CallerContext,
  { long = "", argChoices, parseArg }: Option,
): Promise<readonly string[]> {
  return parseArg === validateEnvironmentName
    ? listEnvironmentChoices(context)
    : (argChoices ?? VALUE_PROVIDERS[long]?.(context) ?? []);
}
