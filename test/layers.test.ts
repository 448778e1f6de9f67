import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { findImportCycles, type Import, listReachableFiles, parseImports, type Sources } from "./support/imports.js";

/** The layer order is parsed from docs/architecture.md, so that the test and the page cannot diverge. */
const [DIRECTORY_TABLE] = readFileSync("docs/architecture.md", "utf8").split("\n## ");
const LAYERS = [...DIRECTORY_TABLE.matchAll(/^\| `([\w.]+)\/?` \|/gm)].map(([, name]) => name);

const SOURCES: Sources = Object.fromEntries(
  readdirSync("src", { recursive: true })
    .filter((path) => /\.c?ts$/.test(path))
    .map((path) => [path.replaceAll("\\", "/"), readFileSync(`src/${path}`, "utf8")]),
);

const getLayer = (path: string) => path.split("/")[0];

const forbidImports = (isForbidden: (edge: Import) => boolean) => (sources: Sources) =>
  parseImports(sources)
    .filter(isForbidden)
    .map(({ from, to }) => `${from} → ${to}`);

/** Removes comments, and the `String.raw` scripts that run in a sandbox. */
const stripNonCode = (text: string) => text.replace(/^\s*(\/\/|\/?\*).*|String\.raw`\n[\s\S]*?^`/gm, "");

/** `allowed` lists layers and files. */
const forbidOutside = (allowed: string[], pattern: RegExp) => (sources: Sources) =>
  Object.keys(sources).filter(
    (path) => !allowed.includes(getLayer(path)) && !allowed.includes(path) && pattern.test(stripNonCode(sources[path])),
  );

const IO_PACKAGE_IMPORT = /^import (?!type )[^;]*"(node:(fs|https?|net|child_process)|undici|@anthropic-ai\/sdk)\b/m;
/** The other modules of base/ that use `node:fs` only resolve paths and read files. */
const BASE_MODULES_WITH_EFFECTS = /^base\/(lock|process|rename|replace-file|temporary)\.ts$/;

/** Lists the imports by which cli/ bypasses operations/ and reaches a module that does I/O. */
function findCliEffects(sources: Sources): string[] {
  const valueImports = parseImports(sources).filter(({ isTypeOnly }) => !isTypeOnly);
  const hasEffects = (path: string) =>
    getLayer(path) === "base" ? BASE_MODULES_WITH_EFFECTS.test(path) : IO_PACKAGE_IMPORT.test(sources[path]);
  return valueImports
    .filter(({ from, to }) => getLayer(from) === "cli" && !["cli", "operations", "base"].includes(getLayer(to)))
    .filter(({ to }) => listReachableFiles(to, valueImports).some(hasEffects))
    .map(({ from, to }) => `${from} → ${to}`);
}

/** Lists the files matching `isForbidden` that are loaded together with `entry`. */
const forbidLoading = (entry: string, isForbidden: (path: string) => boolean) => (sources: Sources) => {
  const staticImports = parseImports(sources).filter(({ isTypeOnly, isDynamic }) => !isTypeOnly && !isDynamic);
  return listReachableFiles(entry, staticImports).filter(isForbidden);
};

/** Each rule has a function that lists its violations, and samples that violate it. */
const RULES: { rule: string; findViolations(sources: Sources): string[]; invalidSamples: Sources[] }[] = [
  {
    rule: "a directory imports only from the layers above it",
    findViolations: forbidImports(({ from, to }) => LAYERS.indexOf(getLayer(to)) > LAYERS.indexOf(getLayer(from))),
    invalidSamples: [{ "base/a.ts": 'import type { B } from "../lint/b.js";', "lint/b.ts": "" }],
  },
  {
    rule: "there are no import cycles",
    findViolations: (sources) => findImportCycles(parseImports(sources)),
    invalidSamples: [
      'import { a } from "./a.js";',
      'import type { A } from "./a.js";',
      'import {\n  a,\n  type A,\n} from "./a.js";',
      'import "./a.js";',
      'export * from "./a.js";',
      'const { a } = await import("./a.js");',
      // biome-ignore lint/suspicious/noTemplateCurlyInString: this is source text
      "await import(`./a${suffix}.ts`);",
    ].map((text) => ({ "a.ts": 'import { b } from "./b.js";', "b.ts": 'import { c } from "./c.js";', "c.ts": text })),
  },
  {
    rule: "outside operations/ and base/, cli/ imports only modules that do no I/O",
    findViolations: findCliEffects,
    invalidSamples: [
      'import { rmSync } from "node:fs";',
      'import Anthropic from "@anthropic-ai/sdk";',
      'import { runProcess } from "../base/process.js";',
    ].flatMap((effect) =>
      ['import { b, type B } from "../lint/b.js";', 'await import("../lint/b.js");'].map((text) => ({
        "cli/a.ts": text,
        "lint/b.ts": 'import { c } from "./c.js";',
        "lint/c.ts": effect,
        "base/process.ts": "",
      })),
    ),
  },
  {
    rule: "start-up loads only cli/, base/ and the result type until the command is known",
    findViolations: forbidLoading(
      "cli/main.ts",
      (path) => !["cli", "base"].includes(getLayer(path)) && path !== "operations/result.ts",
    ),
    invalidSamples: [
      { "cli/main.ts": 'import "./a.js";', "cli/a.ts": 'import { b } from "../lint/b.js";', "lint/b.ts": "" },
    ],
  },
  {
    rule: "the lint command loads no target, sandbox, delivery or test code at start-up",
    findViolations: forbidLoading("cli/commands/lint.ts", (path) => /^(targets|sandbox|delivery|evals)\//.test(path)),
    invalidSamples: [{ "cli/commands/lint.ts": 'import { b } from "../../evals/b.js";', "evals/b.ts": "" }],
  },
  {
    rule: "only cli/, index.ts and the PATH lookup read process.cwd() and process.env",
    findViolations: forbidOutside(
      ["cli", "index.ts", "base/process.ts"],
      /\bprocess\.(cwd|env)\b|\} = process;|from "(node:)?process"/,
    ),
    invalidSamples: [
      "f(process.cwd());",
      "f(process.env.CI);",
      "const { env } = process;",
      'import { cwd } from "node:process";',
    ].map((text) => ({ "operations/a.ts": text })),
  },
  {
    rule: "only targets/ runs the SDK",
    findViolations: forbidOutside(["targets"], /^import (?!type).* from "@anthropic-ai\/sdk|connection\.call/m),
    invalidSamples: [{ "release/a.ts": 'import Anthropic from "@anthropic-ai/sdk";' }],
  },
  {
    rule: "only base/process.ts imports child_process",
    findViolations: forbidOutside(["base/process.ts"], /(from |import\(|require\()"(node:)?child_process"/),
    invalidSamples: ['import { spawn } from "node:child_process";', 'await import("child_process");'].map((text) => ({
      "base/a.ts": text,
    })),
  },
  {
    rule: "only base/rename.ts, and callers with their own retry, import rename from node:fs",
    findViolations: forbidOutside(
      ["base/rename.ts", "base/lock.ts", "base/replace-file.ts"],
      /import \{[^}]*\brename(Sync)?\b[^}]*\} from "node:fs/,
    ),
    invalidSamples: [{ "base/a.ts": 'import { renameSync } from "node:fs";' }],
  },
  {
    rule: "in evals/, only the runners and the readers of stored runs know the API's types, tool names and mount path",
    findViolations: (sources) =>
      forbidOutside(
        ["evals/runners/container-record.ts", "evals/runners/open-provider.ts"],
        /@anthropic-ai\/sdk|targets\/messages\.js|messages-api\/|code_execution|\/skills\b|\bSKILLS_DIR\b/,
      )(sources).filter((path) => /^evals\/(?!runners\/messages-api\/|results\/storage\/)/.test(path)),
    invalidSamples: [
      'import type { SkillParams } from "@anthropic-ai/sdk/resources";',
      'import type { MessageResponse } from "../../targets/messages.js";',
      'import { Transcript } from "../runners/messages-api/transcript.js";',
      'name === "bash_code_execution";',
      'path.startsWith("/skills/");',
      "join(SKILLS_DIR, name);",
    ].map((text) => ({ "evals/grading/a.ts": text })),
  },
  {
    rule: "only cli/ and the document reader's child process print or exit",
    findViolations: forbidOutside(
      ["cli", "documents/parse/process.ts"],
      /\b(console\.\w+|process\.(stdout\.write|stderr\.write|exit))\(/m,
    ),
    invalidSamples: [{ "lint/a.ts": "console.log(1);" }, { "index.ts": "if (failed) process.exit(1);" }],
  },
];

test("docs/architecture.md lists every layer, and the import parser finds every relative import", () => {
  expect([...new Set(Object.keys(SOURCES).map(getLayer))].sort()).toEqual(LAYERS.toSorted());
  const importStatements = Object.values(SOURCES)
    .join("\n")
    .match(/ from "\.[^"]+\.js";$/gm);
  expect(parseImports(SOURCES).length).toBeGreaterThanOrEqual(importStatements.length);
});

describe.each(RULES)("$rule", ({ findViolations, invalidSamples }) => {
  test("holds in src/", () => expect(findViolations(SOURCES)).toEqual([]));
  test.each(invalidSamples)("reports a violation in %j", (sample) => expect(findViolations(sample)).toHaveLength(1));
});
