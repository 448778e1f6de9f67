// The source files of the project of `writeExtendedHistory`. The release writes all other files.
import { createSkillMd } from "./sources.mjs";

export const createTeaFiles = (minutes) => ({
  "skills/tea/SKILL.md": createSkillMd("tea", `Steep for ${minutes} minutes.`, "argument-hint: leaf\n"),
});

export const createJamFiles = (fruit) => ({ "skills/jam/SKILL.md": createSkillMd("jam", `Run \`echo ${fruit}\`.`) });

export const createReviewFiles = (passCount) => ({
  "skills/review/SKILL.md": createSkillMd("review", `Read the diff ${passCount} times.`, "argument-hint: branch\n"),
});

const createScriptSuite = (skill, pattern) => `casesVersion: 1
cases:
  - name: has-a-number
    run: cat /skills/${skill}/SKILL.md
    expect: { text: { matches: ['${pattern}'] } }
`;

const createPromptSuite = (skill, settings = "") => `cases:
  - name: names-the-fruit
    prompt: Use ${skill}
${settings}    expect: { text: { contains: [plum] } }
`;

// The scripted model reads a skill only if the prompt contains its name, so the last six positive queries do not trigger.
const TRIGGER_QUERIES = [
  ...[1, 2].map((index) => ({ query: `Fill kettle ${index}`, should_trigger: true })),
  ...[1, 2, 3, 4, 5, 6].map((index) => ({ query: `Boil ${index} cups of water`, should_trigger: true })),
  ...[1, 2, 3, 4].map((index) => ({ query: `What is ${index} squared?`, should_trigger: false })),
];

const HOOKS = { hooks: { SessionStart: [{ hooks: [{ type: "command", command: "echo The kitchen is open" }] }] } };

export const EXTENDED_SOURCES = {
  "skillkit.config.json": `{
  "configVersion": 1,
  "skills": ["skills/*"],
  "targets": { "anthropic": { "workspaceId": "wrkspc_01" } },
  "environments": { "production": { "requireTests": { "except": ["notes"] } }, "staging": {} },
  "sets": { "kitchen": ["tea", "jam", "anthropic:xlsx@20251013"] },
  "ship": { "tea": ["api", "claude-ai", "claude-code"], "review": ["claude-code"] },
  "plugins": {
    "kitchen": { "skills": ["tea", "review"], "description": "Kitchen skills.", "folder": "extras/kitchen", "license": "MIT" }
  },
  "marketplace": { "name": "example", "owner": { "name": "Example" } },
  "test": { "model": "scripted", "prices": { "scripted": { "input": 2, "output": 10 } } }
}
`,
  "extras/kitchen/commands/brew.md": "---\ndescription: Brews a pot.\n---\n\nUse the tea skill.\n",
  "extras/kitchen/agents/taster.md": "---\nname: taster\ndescription: Tastes tea.\n---\n\nReport the taste.\n",
  "extras/kitchen/hooks/hooks.json": `${JSON.stringify(HOOKS, null, 2)}\n`,
  ...createTeaFiles(1),
  "skills/tea/evals/cases.yaml": createScriptSuite("tea", "\\d+ minutes"),
  ...createJamFiles("plum"),
  "skills/jam/evals/cases.yaml": createPromptSuite("jam", "    skills: [tea]\n    repeat: 2\n    passRate: 0.5\n"),
  ...createReviewFiles(1),
  "skills/review/evals/cases.yml": createScriptSuite("review", "\\d+ times"),
  "skills/toast/SKILL.md": createSkillMd("toast", "Toast for some seconds."),
  "skills/toast/evals/cases.yaml": createScriptSuite("toast", "\\d+ seconds"),
  "skills/scone/SKILL.md": createSkillMd("scone", "Run `echo gravel`."),
  "skills/scone/evals/cases.yaml": createPromptSuite("scone"),
  "skills/kettle/SKILL.md": createSkillMd("kettle", "Run `echo boiling`."),
  "skills/kettle/evals/triggers.json": `${JSON.stringify(TRIGGER_QUERIES, null, 2)}\n`,
  "skills/notes/SKILL.md": createSkillMd("notes", "Read [the guide](references/guide.md)."),
};
