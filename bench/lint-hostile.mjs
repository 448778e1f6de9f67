// Lints worst-case files at two sizes. Time that grows faster than the size indicates a quadratic algorithm.
// Usage: node bench/lint-hostile.mjs [pattern for case names]
import { spawnSync } from "node:child_process";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CLI, createTempDirectory, exitWithError } from "./support.mjs";

const LARGE_FILE_LENGTH = 1_900_000;
const TIMEOUT_SECONDS = 60;

/** The fragments that each file repeats. `#` is replaced by a counter. */
const CASES = {
  "SKILL.md": [
    "[",
    "](",
    "[a](",
    "[a](a.md) ",
    "[a](#.md)\n",
    "[a](\\#x#)\n\\# h#\n",
    "`",
    "` `` ",
    "```\n",
    "> ",
    " ",
    "\n",
    "- ",
    "- `a#.md`\n",
    "a/",
    "a.md",
    "a.md ",
    "see a#.md, ",
    "../a.md ",
    "scripts/*#.py ",
    "`scripts/a#.py` 例如",
    "见a.md",
    "${SKILL_DIR:-",
    '$SKILL_DIR"/a#.md ',
    "```\n├── a#.md\n```\n",
    "\\# scripts/a#.py\n```\na\n```\n",
    "see the the the `a` or `b`, a#.md ",
    "Save assets/a#.json, ",
    "{",
    "![",
    "*a ",
    "[a]: a#.md\n",
    "[a](a b ",
    "|a.md|\n|-|\n",
    "```md\n```a\n[a](a.md)\n",
    "\\# h\n[a](\\#x)\n",
    "[a](\\#x) {\\#a} <a id=a>",
    '<a href="a#.md">',
    '<a "<a "',
    "<pre> a.md ",
    "    git $(\n",
    "    git add 'a\n",
    "<a ",
    "<!--",
    "\\# ",
    "---\n",
    "`pip install a` ",
    "/home/a/",
    "sk-",
    "token=",
    "://a:",
    "PRIVATE KEY-----",
    "\u200ba",
    "<!-- skillkit-disable-line secret --> [a](a.md)\n",
    "token=q7Zr2LmX9vKd4Tb [a](a.md) ",
    "<<<<<<< a\n",
    "```sh\npip install a#\n```\n",
    "[TODO: a] ",
    "python a#.py ",
  ],
  "a.py": [
    '"',
    '"\\',
    '"""\\',
    " ",
    "import a#\n",
    "  import a\n",
    "from .a# import (\n",
    "urlopen(urllib)",
    "(urlopen(urllib",
    "import a, ",
    "if a: import a#\n",
    "import a ) ? ]\n",
    "try: import a#\nexcept E: pass\n",
    "except E: import a#\n",
    "urllib.urlopen().",
    "'/home/ab#/' ",
  ],
  "a.js": ["/*", "`\\", 'require("./a#")', "(", "fetch(a).", "a.", "let a#;", 'require("a#");'],
  "a.sh": ["<<A", "curl <<A", "curl ", '"\\', "A=b ", "curl $(", "git add a\r\n", ". $DIR/a#\n"],
};

const tempDirectory = createTempDirectory();

let maxSeconds = 0;
for (const [file, fragments] of Object.entries(CASES)) {
  for (const fragment of fragments) {
    const name = `${file} ${JSON.stringify(fragment)}`;
    if (!name.match(process.argv[2] ?? "")) continue;
    const [smallSeconds, largeSeconds] = [LARGE_FILE_LENGTH / 10, LARGE_FILE_LENGTH].map((size) =>
      measureLintSeconds(file, fragment, size),
    );
    console.log(`${smallSeconds.toFixed(1)} s, then ${largeSeconds.toFixed(1)} s at ten times the size: ${name}`);
    maxSeconds = Math.max(maxSeconds, largeSeconds);
  }
}
if (maxSeconds === Number.POSITIVE_INFINITY) exitWithError("lint crashed or timed out on at least one case");
console.log(`the slowest took ${maxSeconds.toFixed(1)} s`);

/** Returns Infinity if lint crashes or times out. */
function measureLintSeconds(file, fragment, size) {
  let text = "";
  for (let i = 0; text.length < size; i++) text += fragment.replace(/\\#|#/g, (token) => (token === "#" ? i : "#"));
  const dir = join(tempDirectory, "tea");
  rmSync(dir, { recursive: true, force: true });
  mkdirSync(dir);
  const head = `---\nname: tea\ndescription: Use for tea.\n---\nRun \`${file}\`.\n\n`;
  writeFileSync(join(dir, "SKILL.md"), head);
  writeFileSync(join(dir, file), file === "SKILL.md" ? head + text : text);
  const started = performance.now();
  const { status } = spawnSync(process.execPath, [CLI, "lint"], {
    cwd: dir,
    stdio: "ignore",
    timeout: TIMEOUT_SECONDS * 1000,
  });
  return status === 0 || status === 1 ? (performance.now() - started) / 1000 : Number.POSITIVE_INFINITY;
}
