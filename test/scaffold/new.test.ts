import { existsSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { scaffoldSkill } from "../../src/scaffold/scaffold.js";
import { createTemplateStarter } from "../../src/scaffold/template.js";
import { getDescriptionError } from "../../src/scaffold/validate.js";
import { runCli, runCliJson } from "../support/cli.js";
import { createSkillFiles, createSkillMd, createTempDirectory, readText } from "../support/directory.js";
import { openProject } from "../support/open-project.js";
import { listSkillNames, parseFrontmatterFields } from "./support.js";

describe("names", () => {
  test.each([
    ["Report Writer", "name-invalid", 'try "report-writer"'],
    ["../thé", "name-invalid", 'try "the"'],
    ["claude-notes", "name-invalid", 'try "notes"'],
    ["TEA", "name-invalid", 'try "tea-3"'],
    ["日本", "name-invalid", "use a name such as"],
    ["tea", "skill-exists", 'try "tea-3"'],
    ["elsewhere", "skill-exists", 'try "elsewhere-2"'],
    ["stuff", "skill-exists", "choose another name"],
  ])("rejects %s, and writes nothing", async (name, code, help) => {
    const tree = {
      ...createSkillFiles("tea", "tea-2"),
      "skills/a/SKILL.md": createSkillMd("elsewhere"),
      "skills/stuff/x": "mine",
    };
    const dir = createTempDirectory(tree);
    const originalPaths = readdirSync(dir, { recursive: true });
    const { code: exitCode, error } = await runCliJson(dir, ["new", name]);
    expect([exitCode, error.code]).toEqual([2, code]);
    expect(error.help).toContain(help);
    expect(readdirSync(dir, { recursive: true })).toEqual(originalPaths);
  });

  test("requires a name argument when there is no terminal", async () => {
    expect(await runCli(createTempDirectory(), "new")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("needs a name"),
    });
  });

  test.each(["2048", "null", "no", "1e3", "2026-01-01"])("writes the name %s as a YAML string", (name) => {
    const { files } = createTemplateStarter("script", ".").render(name, "Brews.");
    expect(parseFrontmatterFields(String(files[0].content)).name).toBe(name);
  });

  test("exactly one of two concurrent runs creates the skill, with all its files", async () => {
    const dir = createTempDirectory();
    const results = await Promise.all([runCliJson(dir, "new tea"), runCliJson(dir, "new tea")]);
    expect(results.map(({ code }) => code).sort()).toEqual([0, 2]);
    for (const file of results.find(({ ok }) => ok).files) expect(readText(dir, `skills/tea/${file}`)).not.toBe("");
  });
});

describe("descriptions", () => {
  test("any valid description round-trips in YAML 1.1 and 1.2", () => {
    const starter = createTemplateStarter("instructions", ".");
    const specialFragments = [
      ": ",
      " #",
      '"',
      "'",
      "$&",
      "\n",
      "\r\n",
      "\n---\n",
      "\\",
      "{{name}}",
      "\u2028",
      "\x85",
      "yes",
      " ",
    ];
    const fragment = fc.oneof(
      fc.constantFrom(...specialFragments),
      fc.string({ unit: "binary", maxLength: 4 }),
      fc.lorem(),
    );
    const descriptions = fc.array(fragment, { maxLength: 8 }).map((fragments) => fragments.join(""));
    fc.assert(
      fc.property(descriptions, (description) => {
        fc.pre(!getDescriptionError(description));
        const text = String(starter.render("tea", description).files[0].content);
        expect(parseFrontmatterFields(text)).toEqual({ name: "tea", description });
        expect(text).not.toMatch(/[\r\u2028\x7f-\x9f]/);
      }),
      { numRuns: 500 },
    );
  });

  test("--description is written to SKILL.md", async () => {
    const dir = createTempDirectory();
    const description = 'Brews: "green" $& black.\nUse when asked for tea -> now.';
    await runCli(dir, ["new", "tea", "--description", description]);
    expect(parseFrontmatterFields(readText(dir, "skills/tea/SKILL.md")).description).toBe(description);
  });

  test.each([
    [" ", "is empty"],
    ["é".repeat(1025), "1,025 characters"],
    ["Styles the <Card> part", "XML tag <Card>"],
  ])("rejects a description that the API would reject: %#", async (description, reason) => {
    const dir = createTempDirectory();
    expect((await runCliJson(dir, ["new", "tea", "--description", description])).error.message).toContain(reason);
    expect(readdirSync(dir)).toEqual([]);
  });
});

describe("location", () => {
  const createConfig = (...globs: string[]) => ({ "skillkit.config.json": JSON.stringify({ skills: globs }) });
  const createExistingSkill = (dir: string) => ({ [`${dir}/SKILL.md`]: createSkillMd("old") });

  test.each([
    ["an empty directory", {}, "skills/tea"],
    ["a skills directory", createExistingSkill("skills/team/old"), "skills/tea"],
    ["skills at the root", createExistingSkill("old"), "tea"],
    ["skills for Claude Code", createExistingSkill(".claude/skills/old"), ".claude/skills/tea"],
    ["a glob whose directory does not exist yet", createConfig("agent/skills/*"), "agent/skills/tea"],
    [
      "a glob with a wildcard directory",
      { ...createConfig("apps/*/skills/*"), ...createExistingSkill("apps/a/skills/old") },
      "apps/a/skills/tea",
    ],
    ["a glob for everything", { ...createConfig("**"), ...createExistingSkill("old") }, "skills/tea"],
    [
      "an excluded first choice",
      { ...createConfig("skills", "lib", "!skills/t*"), ...createExistingSkill("skills/old") },
      "lib/tea",
    ],
  ])("with %s, the new skill is found and no other is hidden", async (_, tree, expected) => {
    const dir = createTempDirectory(tree);
    const hasExistingSkill = Object.keys(tree).some((path) => path.endsWith("SKILL.md"));
    expect(await runCliJson(dir, "new tea")).toMatchObject({ code: 0, dir: expected });
    expect(listSkillNames(dir)).toEqual(hasExistingSkill ? ["old", "tea"] : ["tea"]);

    const [, schema] = readText(dir, `${expected}/evals/cases.yaml`).match(/^# yaml-language-server: \$schema=(.*)\n/);
    expect(join(dir, expected, "evals", schema)).toBe(join(dir, ".skillkit/schemas/cases.schema.json"));
    expect(existsSync(join(dir, expected, "evals", schema))).toBe(existsSync("dist/schemas/cases.schema.json"));
  });

  test("explains why a skill was not created under skills/", async () => {
    expect((await runCli(createTempDirectory(createExistingSkill("old")), "new tea")).stderr).toContain(
      "a skills/ directory would hide them",
    );
  });

  test("works from a directory within the project", async () => {
    const dir = createTempDirectory({ ".git/HEAD": "", "src/a": "" });
    expect((await runCliJson(join(dir, "src"), "new tea")).dir).toBe("../skills/tea");
  });

  test.each([
    [{ "SKILL.md": createSkillMd("old") }, "root is itself a skill"],
    [{ ...createConfig("skills/old"), ...createExistingSkill("skills/old") }, "no glob"],
    [createConfig("apps/*/skills/*"), "no glob"],
  ])("fails and writes nothing if no location is discoverable: %#", async (tree, reason) => {
    const dir = createTempDirectory(tree);
    const originalPaths = readdirSync(dir, { recursive: true });
    expect((await runCliJson(dir, "new tea")).error.message).toContain(reason);
    expect(readdirSync(dir, { recursive: true })).toEqual(originalPaths);
  });
});

describe("custom templates", () => {
  const logo = Buffer.from("\0\xff{{name}}", "latin1");

  test("fills in placeholders and preserves all other content", async () => {
    const dir = createTempDirectory({
      ".git/HEAD": "",
      "my template/SKILL.template.md":
        '\ufeff---\r\nname: {{name}}\r\ndescription: {{description}}\r\nlicense: MIT # ours\r\n---\r\n# {{title}}\r\n"{{description}}" {{total}}\r\n',
      "my template/scripts/{{name}}.py": '#!/usr/bin/env python3\nABOUT = "{{description}}"\n',
      "my template/evals/cases.yml": "# yaml-language-server: $schema=old\r\ncases: [{ prompt: {{description}} }]\r\n",
      "my template/logo.png": logo,
      "my template/.env": "KEY=1",
    });
    const description = 'Brews: "{{name}}" $&';
    const args = ["new", "green-tea", "--template", "my template"];
    expect((await runCliJson(dir, args)).error.code).toBe("description-missing");

    const { files } = await runCliJson(dir, [...args, "--description", description]);
    const skill = join(dir, "skills/green-tea");
    expect(files).toEqual(["SKILL.md", "evals/cases.yml", "logo.png", "scripts/green-tea.py"]);
    expect(parseFrontmatterFields(readText(skill, "SKILL.md"))).toEqual({
      name: "green-tea",
      description,
      license: "MIT",
    });
    expect(readText(skill, "SKILL.md")).toContain(`# ours\n---\n\n# Green tea\n"${description}" {{total}}\n`);
    expect(readText(skill, "scripts/green-tea.py")).toContain(`ABOUT = ${JSON.stringify(description)}\n`);
    expect(parse(readText(skill, "evals/cases.yml"))).toEqual({ cases: [{ prompt: description }] });
    expect(readText(skill, "evals/cases.yml")).not.toContain("=old");
    expect(readFileSync(join(skill, "logo.png"))).toEqual(logo);
  });

  test("accepts an existing skill as a template", async () => {
    const dir = createTempDirectory();
    await runCli(dir, "new old");
    await runCli(dir, "new tea --template skills/old");
    expect(listSkillNames(dir)).toEqual(["old", "tea"]);
    expect(readText(dir, "skills/tea/evals/cases.yaml")).toContain("/skills/tea/scripts/");
    expect(readText(dir, "skills/tea/SKILL.md")).not.toContain("/skills/old/");
    const script = "scripts/measure.py";
    expect(statSync(join(dir, "skills/tea", script)).mode).toBe(statSync(join(dir, "skills/old", script)).mode);
  });

  test.each([
    ["scirpt", {}, 'did you mean "script"?'],
    ["t", { "t/README.md": "" }, "has no SKILL.template.md"],
    ["t", { "t/SKILL.template.md": "---\ndescription: a: b\n---\n" }, "t/SKILL.template.md:2:14"],
  ])("reports an unusable template: %#", async (template, tree, message) => {
    const result = await runCli(createTempDirectory(tree), `new tea --template ${template}`);
    expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  });

  test("rejects a template with a symbolic link loop", async () => {
    const dir = createTempDirectory({ "t/SKILL.template.md": createSkillMd("x") });
    symlinkSync(join(dir, "t"), join(dir, "t/self"), "junction");
    expect((await runCli(dir, "new tea --template t")).stderr).toContain("loop");
  });

  test("leaves no files if writing fails partway", () => {
    const dir = createTempDirectory({ "t/SKILL.template.md": createSkillMd("x"), "t/tea.md": "", "t/{{name}}.md": "" });
    const starter = createTemplateStarter("t", dir);
    expect(() => scaffoldSkill(openProject(dir), { name: "tea", starter })).toThrow("EEXIST");
    expect(readdirSync(dir)).toEqual(["t"]);
  });
});
