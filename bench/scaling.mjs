// Checks that ten times as many skills, files, versions or cases take at most about ten times as long.
import { createSkillFiles, createSkillsTree, createTempDirectory, reportResult, runCli } from "./support.mjs";

const createArray = (count, createItem) => Array.from({ length: count }, (_, index) => createItem(index));

function createTreeWithFiles(count) {
  const links = createArray(count, (i) => `- [page ${i}](pages/${i % 50}/page-${i}.md)`).join("\n");
  const pages = createArray(count, (i) => [
    `skills/skill-0/pages/${i % 50}/page-${i}.md`,
    `# Page ${i}\n\nSee \`rules.md\`.\n`,
  ]);
  return { ...createSkillFiles(0, `\n\n${links}`), ...Object.fromEntries(pages) };
}

function createTreeWithVersions(count) {
  const createVersion = (i) => ({
    number: i + 1,
    id: `skver_${i}`,
    digest: `sha256:${String(i).padStart(64, "0")}`,
    createdAt: new Date(i * 1000),
  });
  const pin = { version: `skver_${count - 1}`, previous: createArray(count - 1, (i) => `skver_${i}`).reverse() };
  const entry = { id: "skill_0", pins: { production: pin }, versions: createArray(count, createVersion) };
  return {
    ...createSkillFiles(0),
    "lockfile.skills.json": JSON.stringify({ lockfileVersion: 1, skills: { "skill-0": entry } }),
  };
}

function createTreeWithCases(count) {
  const cases = createArray(
    count,
    (i) => `  - name: case-${i}\n    run: echo ${i}\n    expect: { text: { contains: ["${i}"] } }\n`,
  );
  return { ...createSkillFiles(0), "skills/skill-0/evals/cases.yaml": `cases:\n${cases.join("")}` };
}

const AXES = [
  ["skills", 200, createSkillsTree, ["lint", "publish --pin --target local", "status --target local"]],
  ["files", 900, createTreeWithFiles, ["lint", "pack", "publish --target local"]],
  ["versions", 5000, createTreeWithVersions, ["versions skill-0", "rollback skill-0 --offline", "lock merge"]],
  ["cases", 100, createTreeWithCases, ["test --target local"]],
];

for (const [axis, count, createTree, commands] of AXES) {
  const [small, large] = [createTempDirectory(createTree(count)), createTempDirectory(createTree(count * 10))];
  for (const command of commands) {
    const [smallSeconds, largeSeconds] = [
      (await runCli(small, command)).seconds,
      (await runCli(large, command)).seconds,
    ];
    const summary = `${count} to ${count * 10} ${axis}, ${command}: ${smallSeconds.toFixed(2)} s to ${largeSeconds.toFixed(2)} s, ${(largeSeconds / smallSeconds).toFixed(1)} times`;
    reportResult(summary, "about 10", largeSeconds / smallSeconds <= 11);
  }
}
