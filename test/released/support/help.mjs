/** Parses each command's arguments and flags from `--help`. `runHelp` runs the CLI and resolves to its stdout. */
export async function readCommands(runHelp, commandFilter) {
  const overview = await runHelp(["--help", "--all"]);
  const commandNames = [...overview.matchAll(/^ {2}([a-z][a-z-]*) {2,}\S/gm)].map(([, name]) => name);
  const commands = { skillkit: { arguments: [], flags: readFlags(overview) } };
  for (const name of commandNames.filter(
    (name) => name !== "help" && (!commandFilter || commandFilter.includes(name)),
  )) {
    const page = await runHelp([name, "--help"]);
    commands[name] = { arguments: readArguments(page), flags: readFlags(page) };
  }
  return commands;
}

/** Lists the changes that would make `current` reject or reinterpret a command line that `released` accepted. */
export function findCommandBreakingChanges(released, current) {
  return Object.entries(released).flatMap(([name, releasedSpec]) => {
    const currentSpec = current[name];
    if (!currentSpec) return [`${name} was removed`];
    const newlyRequired = currentSpec.arguments.filter(
      ({ required }, index) => required && !releasedSpec.arguments[index]?.required,
    );
    return [
      ...releasedSpec.arguments.flatMap((input, index) =>
        findInputBreakingChanges(`${name} <${input.name}>`, input, currentSpec.arguments[index]),
      ),
      ...newlyRequired.map((input) => `${name} now requires <${input.name}>`),
      ...Object.entries(releasedSpec.flags).flatMap(([flag, input]) =>
        findInputBreakingChanges(`${name} ${flag}`, input, currentSpec.flags[flag]),
      ),
    ];
  });
}

function findInputBreakingChanges(label, releasedSpec, currentSpec) {
  if (!currentSpec) return [`${label} was removed`];
  const changedKeys = ["short", "default", "env", "many"].filter(
    (key) => key in releasedSpec && releasedSpec[key] !== currentSpec[key],
  );
  if (releasedSpec.takesValue !== currentSpec.takesValue) changedKeys.push("takesValue");
  if (currentSpec.choices && !releasedSpec.choices?.every((choice) => currentSpec.choices.includes(choice)))
    changedKeys.push("choices");
  return changedKeys.map((key) => `${label}: ${key} changed from ${releasedSpec[key]} to ${currentSpec[key]}`);
}

function readArguments(page) {
  const usage = /^Usage: .*/m.exec(page)[0].replace("[options]", "");
  return [...usage.matchAll(/([<[])([\w-]+)(\.{3})?[>\]]/g)].map(([, bracket, name, ellipsis]) => ({
    name,
    required: bracket === "<",
    ...(ellipsis && { many: true }),
    ...parseAnnotations(listHelpEntries(page).find((entry) => entry.startsWith(`${name}  `)) ?? ""),
  }));
}

function readFlags(page) {
  const flags = listHelpEntries(page).flatMap((entry) => {
    const [, short, long, value] = /^(?:(-\w), )?(--[\w-]+)( [<[])?/.exec(entry) ?? [];
    return long ? [[long, { ...(short && { short }), takesValue: Boolean(value), ...parseAnnotations(entry) }]] : [];
  });
  return Object.fromEntries(flags);
}

/** Returns the indented entries of the help `page`, with wrapped lines joined. */
function listHelpEntries(page) {
  return [...page.replace(/\n {3,}/g, " ").matchAll(/^ {2}(\S.*)/gm)].map(([, entry]) => entry);
}

function parseAnnotations(entry) {
  const choices = /choices: ((?:"[^"]*"(?:, )?)+)/.exec(entry)?.[1];
  const defaultValue = /[( ]default: "?([^",)]*)/.exec(entry)?.[1];
  const env = /[( ]env: (\w+)/.exec(entry)?.[1];
  return {
    ...(choices && { choices: [...choices.matchAll(/"([^"]*)"/g)].map(([, choice]) => choice) }),
    ...(defaultValue && { default: defaultValue }),
    ...(env && { env }),
    ...(entry.includes("(repeatable)") && { many: true }),
  };
}
