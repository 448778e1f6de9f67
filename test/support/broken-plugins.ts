import type { FileTree } from "./directory.js";
import { createAgent, createHooks, PLUGIN_ROOT } from "./plugins.js";

const createManifest = (fields: object) => ({
  ".claude-plugin/plugin.json": JSON.stringify({ name: "kitchen", ...fields }),
});

/** Plugin files that Claude Code rejects. Each row has a title, the files, skillkit's error and Claude Code's error. */
export const UNLOADABLE_PLUGINS: [string, FileTree, string, string][] = [
  [
    "hooks.json with its events at the top level",
    { "hooks/hooks.json": JSON.stringify(createHooks("true")) },
    'no top-level "hooks" object in hooks/hooks.json',
    "Hook load failed",
  ],
  [
    "a declared hooks file with its events at the top level",
    { ...createManifest({ hooks: "./more.json" }), "more.json": JSON.stringify(createHooks("true")) },
    'no top-level "hooks" object in more.json',
    "Hook load failed",
  ],
  ["hooks as a list", { "hooks/hooks.json": '{ "hooks": [] }' }, 'no top-level "hooks" object', "must be an object"],
  ["a missing command", createManifest({ commands: ["./menu.md"] }), '"./menu.md" under "commands"', "Path not found"],
  [
    "a missing source in a map of commands",
    createManifest({ commands: { menu: { source: "./menu.md" } } }),
    '"./menu.md" under "commands"',
    "Path not found",
  ],
  ["a missing hooks file", createManifest({ hooks: "./more.json" }), '"./more.json" under "hooks"', "Path not found"],
  [
    "a path without ./",
    { ...createManifest({ commands: "menu.md" }), "menu.md": "Show it.\n" },
    "which Claude Code rejects",
    "invalid manifest",
  ],
  [
    "a directory under agents",
    { ...createManifest({ agents: "./agents" }), "agents/taster.md": createAgent("taster") },
    "which Claude Code rejects",
    "invalid manifest",
  ],
];

export const MISSING_SERVER_SCRIPT = JSON.stringify({
  mcpServers: { pantry: { command: "python3", args: ["-u", `${PLUGIN_ROOT}/server.py`] } },
});
