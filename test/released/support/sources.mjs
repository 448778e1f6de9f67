// The source files of the stored project. The release writes all other files.

export const createSkillMd = (name, body, extraFrontmatter = "") =>
  `---\nname: ${name}\ndescription: Handles ${name}. Use when the user asks about ${name}.\n${extraFrontmatter}---\n\n${body}\n`;

export const createTeaFiles = (minutes) => ({
  "skills/tea/SKILL.md": createSkillMd("tea", `Steep for ${minutes} minutes.`),
});

export const createJamFiles = (edition) => ({
  "skills/jam/SKILL.md": createSkillMd("jam", `Run \`echo plum\`. Edition ${edition}.`),
});

export const createTallyFiles = (edition) => ({
  "skills/tally/SKILL.md": createSkillMd(
    "tally",
    "Run `bash /skills/tally/scripts/sum.sh`. See [the units](data/units.csv) and [the mark](data/mark.bin).",
    `metadata:\n  version: "${edition}.0"\n`,
  ),
});

export const SOURCES = {
  "skillkit.config.json": `{
  // Comments and trailing commas are allowed.
  "configVersion": 1,
  "skills": ["skills/*", "!skills/wip-*"],
  "targets": { "anthropic": { "workspaceId": "wrkspc_01" } },
  "environments": { "production": { "requireTests": true }, "staging": {} },
  "lint": { "surface": "api", "rules": { "file-unreferenced": "error" } },
  "test": { "model": "scripted", "concurrency": 2, "prices": { "scripted": { "input": 2, "output": 10 } } },
}
`,
  ...createTeaFiles(1),
  "skills/tea/evals/cases.yaml": `cases:
  - name: steeps
    run: cat /skills/tea/SKILL.md
    expect: { exitCode: 0, text: { contains: [Steep], excludes: [TODO], matches: ['\\d+ minutes'] } }
`,
  ...createJamFiles(1),
  "skills/jam/evals/evals.json": `{
  "skill_name": "jam",
  "evals": [{ "id": 1, "prompt": "Which jam?", "expected_output": "A fruit", "assertions": ["It names a fruit"] }]
}
`,
  "skills/jam/evals/triggers.json": '[{ "query": "What time is it?", "should_trigger": false }]\n',
  ...createTallyFiles(1),
  "skills/tally/.skillignore": "notes.txt\n",
  "skills/tally/notes.txt": "This does not ship.\n",
  // The digest reads CRLF as LF, except in a file with a NUL byte.
  "skills/tally/data/units.csv": "unit,size\r\ndozen,12\r\n",
  "skills/tally/data/mark.bin": Buffer.from([0, 255, 13, 10, 1]),
  "skills/tally/scripts/sum.sh": `#!/bin/bash
awk '{ sum += $1 } END { print "total: " sum }' "$INPUT_DIR/numbers.txt" | tee "$OUTPUT_DIR/total.txt"
`,
  "skills/tally/evals/fixtures/numbers.txt": "1\r\n2\r\n3\r\n",
  "skills/tally/evals/cases.yaml": `defaults:
  system: Be brief.
  maxTokens: 2000
cases:
  - name: adds-up
    description: The model follows the skill.
    prompt: Use tally on these numbers
    files: [fixtures/numbers.txt]
    skills: [tea@v2]
    request: { metadata: { user_id: author } }
    expect:
      ran: [scripts/sum.sh]
      text: { contains: ["total: 6"] }
      files: { total.txt: { contains: ["total: 6"] }, "*.tmp": { exists: false } }
  - name: unrelated
    prompt: What time is it?
    expect: { triggered: false }
  - name: script
    run: /skills/tally/scripts/sum.sh
    files: [fixtures/numbers.txt]
    timeout: 60
    expect: { text: { contains: ["total: 6"] } }
`,
};
