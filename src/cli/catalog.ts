import type { CommandDefinition } from "./command.js";

/** Command summaries by `--help` heading. Each command is defined in `commands/<name>.ts`. */
export const CATALOG: Record<string, Record<string, string>> = {
  "Write:": {
    new: "Scaffold a skill, with tests",
    lint: "Check frontmatter, references and files",
    rules: "Explain the lint rules",
    test: "Run a skill's cases in a code-execution container",
    tune: "Find a description that triggers more accurately, and confirm it on unseen queries",
    watch: "On each save: lint, update the draft, optionally test",
    pack: "Write zips for the API and claude.ai, or a plugin marketplace",
  },
  "Release:": {
    publish: "Create a version of each changed skill, and optionally pin it",
    pins: "Print the container.skills for an environment",
    pin: "Point an environment at a version",
    unpin: "Remove a skill from an environment",
    promote: "Copy pins from one environment to another",
    rollback: "Undo the last release, or restore a pin's previous version",
    hold: "Prevent releases from moving a skill's pin",
  },
  "Inspect:": {
    status: "Compare the skill directories, the lockfile and the target",
    log: "Show who released what, when and why",
    versions: "List a skill's versions",
    diff: "Compare a skill's directory, versions and environments, or show changes since a commit",
  },
  "Adopt and clean up:": {
    import: "Record skills that already exist on the target",
    pull: "Write a version's files to the skill's directory",
    prune: "Delete unused old versions, or drafts",
    delete: "Delete a skill and all its versions",
    lock: "Resolve git conflicts in the lockfile: lock merge",
  },
  "Deliver:": {
    install: "Install pinned skills for Claude Code and the Agent SDK",
    deploy: "Set the pins on a Managed Agent, or serve a plugin to an organisation",
    serve: "Serve the local target over loopback HTTP",
  },
  "Set up:": {
    init: "Generate a config and workflows for this repository",
    doctor: "Check the project, credentials, target and sandbox",
    sandbox: "Install the API's Python libraries for script cases: sandbox setup",
    completion: "Print the shell completion script",
  },
};

export const COMMAND_NAMES = Object.values(CATALOG).flatMap(Object.keys);

/** The commands that `skillkit --help` lists. `skillkit help --all` lists all of `COMMAND_NAMES`. */
export const COMMON_COMMAND_NAMES = new Set([
  ...["new", "lint", "test", "watch", "pack"],
  ...["publish", "pins", "promote", "rollback"],
  ...["status", "log", "diff"],
  ...["init", "doctor"],
]);

/** The bundler emits one chunk per command, so only the chunk for `name` is loaded. */
export async function loadCommand(name: string): Promise<CommandDefinition> {
  const module: { command: CommandDefinition } = await import(`./commands/${name}.ts`);
  return module.command;
}
