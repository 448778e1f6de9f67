// Generates seeded shell commands like those that a model writes to run a skill's scripts, including edge cases.
// Each script logs its start to `STARTS_FILE`, which no command prints. That log is the ground truth for `ran`.

export const STARTS_FILE = "/mnt/starts";
export const INPUTS = { "data.csv": "name,total\nann,3\nbob,4\n" };

const ROOT = "/skills/tea";
const formatPythonScript = (name, body) =>
  `#!/usr/bin/env python3\nimport sys\nwith open("${STARTS_FILE}", "a") as log:\n    log.write("${name}\\n")\n\ndef main():\n    ${body}\n\nif __name__ == "__main__":\n    main()\n`;
const formatShellScript = (name, body) => `#!/bin/bash\necho ${name} >> ${STARTS_FILE}\n${body}\n`;
const formatNodeScript = (name, body) => `require("fs").appendFileSync("${STARTS_FILE}", "${name}\\n");\n${body}\n`;

/** Silent, printing and failing scripts. The shell scripts, and the Python scripts except `plain.py`, are executable. */
export const SCRIPTS = {
  "quiet.py": formatPythonScript("quiet.py", "pass"),
  "report.py": formatPythonScript("report.py", 'print(f"Wrote the report for {len(sys.argv)} files")'),
  "plain.py": formatPythonScript("plain.py", "print(len(sys.argv) * 7)").replace(/^#!.*\n/, ""),
  "crash.py": formatPythonScript("crash.py", "return {}[1]"),
  "refuse.py": formatPythonScript("refuse.py", "sys.exit(3)"),
  "hush.sh": formatShellScript("hush.sh", "true"),
  "count.sh": formatShellScript("count.sh", 'echo "Counted rows: $#"'),
  "stop.sh": formatShellScript("stop.sh", 'echo "bad input" >&2\nexit 1'),
  "chart.js": formatNodeScript("chart.js", 'console.log("Drew the chart");'),
};

/** Returns the command for `seed`, and the scripts that it names. */
export function generateShellLine(seed) {
  const generator = new CommandGenerator(seed);
  const command = generator.generateLine();
  return { command, named: [...generator.named] };
}

class CommandGenerator {
  named = new Set();

  constructor(seed) {
    this.state = Math.imul(seed + 1, 0x9e3779b1);
  }

  nextRandom() {
    this.state = (this.state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(this.state ^ (this.state >>> 15), 1 | this.state);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  }

  pick(...options) {
    const option = options[Math.floor(this.nextRandom() * options.length)];
    return typeof option === "function" ? option() : option;
  }

  /** Each option is a `[weight, function]` pair. */
  pickWeighted(...options) {
    let rest = this.nextRandom() * options.reduce((sum, [weight]) => sum + weight, 0);
    for (const [weight, generate] of options) {
      rest -= weight;
      if (rest < 0) return generate();
    }
  }

  generateLine() {
    const options =
      this.nextRandom() < 0.15 ? this.pick("set -e", "set -e", "set -euo pipefail", "set -o pipefail") : "";
    const before = this.nextRandom() < 0.35 ? this.pickUnrelatedCommand() : "";
    const after =
      this.nextRandom() < 0.45
        ? this.pick(this.pickUnrelatedCommand(), () => this.generateStatement(1), 'echo "exit: $?"')
        : "";
    const rest = [before, this.generateStatement(2), after].filter(Boolean);
    const joined = rest.reduce((text, next) => text + (/\nEOF$/.test(text) ? "\n" : this.pickSeparator()) + next);
    return options ? `${options}\n${joined}` : joined;
  }

  pickSeparator() {
    return this.pick(" && ", " && ", " && ", "; ", "; ", "\n", "\n", " || ");
  }

  pickScript(kind = /./) {
    const name = this.pick(...Object.keys(SCRIPTS).filter((scriptName) => kind.test(scriptName)));
    this.named.add(name);
    return name;
  }

  /** Generates a statement that names a script. Here-documents are generated only at the top level, `depth` 2. */
  generateStatement(depth) {
    if (depth === 0) return this.generateScriptUse();
    const generateInner = () => this.generateStatement(depth - 1);
    return this.pickWeighted(
      [30, () => this.generateScriptUse()],
      [14, () => `${this.pickCondition()} ${this.pick("&&", "&&", "||")} ${generateInner()}`],
      [
        10,
        () =>
          `${generateInner()}${this.pick(" && ", " || ", "; ")}${this.pick(generateInner, () => this.pickUnrelatedCommand())}`,
      ],
      [8, () => this.generateBranch(generateInner)],
      [8, () => this.generateLoop(generateInner)],
      [
        5,
        () =>
          this.pick(
            () => `(${generateInner()} )`.replace("((", "( ("),
            () => `{ ${generateInner()}; }${this.pickRedirection()}`,
          ),
      ],
      [4, () => this.generateFunction(generateInner)],
      [4, () => this.generateSubstitution()],
      [3, () => `${this.pick("bash -c", "sh -c", "bash -ec", "eval")} ${quoteShell(generateInner())}`],
      [
        3,
        () =>
          `${this.pickCondition()} || ${this.pick("exit 1", "exit 0", '{ echo "stopping"; exit 2; }')}; ${generateInner()}`,
      ],
      [2, () => `{ ${this.generateInvocation()} & ${this.pick("wait", "wait $!", "sleep 0.2", "true")}; }`],
      [depth === 2 ? 6 : 0, () => this.generateHereDocument()],
    );
  }

  generateScriptUse() {
    return this.pickWeighted(
      [70, () => this.generateInvocation() + this.pickRedirection()],
      [15, () => this.generateIndirectInvocation()],
      [15, () => this.generateMention()],
      [6, () => this.generateRareInvocation()],
    );
  }

  generateInvocation() {
    const name = this.pickScript();
    const path = `${ROOT}/scripts/${name}`;
    const args = this.pick("", ' "$INPUT_DIR/data.csv"', ' $INPUT_DIR/data.csv -o "$OUTPUT_DIR/out.txt"', " --help");
    const formatInvocation = (file) => `${this.pickWrapper()}${this.pickInterpreter(name)} ${file}${args}`;
    return this.pickWeighted(
      [50, () => formatInvocation(path)],
      [14, () => `cd ${ROOT} && ${formatInvocation(`scripts/${name}`)}`],
      [5, () => `cd ${ROOT}/scripts; ${formatInvocation(this.pick(name, `./${name}`))}`],
      [7, () => `${this.pickWrapper()}${path}${args}`],
      [8, () => `S=${ROOT}; ${formatInvocation(this.pick(`"$S/scripts/${name}"`, `\${S}/scripts/${name}`))}`],
      [2, () => `cmd="${this.pickInterpreter(name)} ${path}"; $cmd`],
      [
        4,
        () =>
          `cd ${this.pick("/nope", "/skills/teas", "/tmp")} ${this.pick("&&", ";")} ${formatInvocation(this.pick(path, `scripts/${name}`))}`,
      ],
      [4, () => formatInvocation(this.pick(`scripts/${name}`, `${ROOT}/${name}`, `/skills/coffee/scripts/${name}`))],
      [2, () => formatInvocation(this.pick(`/skills/*/scripts/${name}`, `${ROOT}/../tea/scripts/${name}`))],
      [2, () => `cp ${path} /tmp/ && ${formatInvocation(`/tmp/${name}`)}`],
    );
  }

  pickInterpreter(name) {
    if (name.endsWith(".js")) return this.pick("node", "node", "node --no-warnings");
    if (name.endsWith(".sh")) return this.pick("bash", "bash", "sh", "bash -x", "bash -e");
    return this.pickWeighted(
      [14, () => this.pick("python3", "python")],
      [4, () => this.pick("python3 -u", "python3 -W ignore", "python3 -X utf8 -B", "/usr/bin/python3")],
      [2, () => this.pick("python2", "python3.9", "uv run", "uv run --with pandas python")],
    );
  }

  pickWrapper() {
    if (this.nextRandom() < 0.78) return "";
    return this.pick(
      ...["timeout 30 ", "timeout -s KILL 1m ", "env ", "env LANG=C ", "env -u TZ ", "LANG=C ", "nice -n 5 "],
      ...["nohup ", "time ", "command ", "stdbuf -oL ", "sudo "],
    );
  }

  pickRedirection() {
    if (this.nextRandom() < 0.55) return "";
    return this.pick(
      ...[" 2>&1", " 2>&1 | tail -20", " 2>&1 | head -1", " | head -5", " | tee /tmp/log.txt", " | grep -c rows"],
      ...[" > /tmp/out.txt", ' > "$OUTPUT_DIR/out.txt"', " 2>/dev/null", " >/dev/null 2>&1", " >> /tmp/log.txt 2>&1"],
      ...[' < "$INPUT_DIR/data.csv"', " < missing.csv", " > /nope/out.txt", " > out/result.txt"],
    );
  }

  generateIndirectInvocation() {
    const name = this.pickScript(/\.py$/);
    const module = name.slice(0, -3);
    const path = `${ROOT}/scripts/${name}`;
    return this.pick(
      `cd ${ROOT} && python3 -m scripts.${module}`,
      `cd ${ROOT} && python3 -c "from scripts.${module} import main; main()"`,
      `python3 -c "from scripts.${module} import main; main()"`,
      `PYTHONPATH=${ROOT}/scripts python3 -c "import ${module}"`,
      `python3 -c "import subprocess; subprocess.run(['python3', '${path}'])"`,
      `find ${ROOT} -name ${name} -exec python3 {} \\;`,
      `find "$INPUT_DIR" -name '*.${this.pick("csv", "pdf")}' -exec python3 ${path} {} +`,
      `find /skills -name '${name}' | xargs -n1 python3`,
      `ls "$INPUT_DIR"/*.${this.pick("csv", "pdf")} | xargs -I{} python3 ${path} {}`,
      `echo a b | xargs python3 ${path}`,
      `python3 $(find /skills -name ${name} | head -1)`,
      `cat "$INPUT_DIR/data.csv" | python3 ${path}`,
      `python3 < ${path}`,
      `$(which python3) ${path}`,
    );
  }

  /** Generates a mistaken or rare invocation. */
  generateRareInvocation() {
    const name = this.pickScript(/\.py$/);
    const path = `${ROOT}/scripts/${name}`;
    const module = name.slice(0, -3);
    return this.pick(
      `python3 ${this.pick("-Z", "--nope")} ${path}`,
      `timeout python3 ${path}`,
      `PATH=/nope python3 ${path}`,
      `bash ${path} 2>&1 | tail -1`,
      `trap 'python3 ${path}' EXIT`,
      `job() { python3 ${path}; }; export -f job; bash -c job`,
      `where=${path}; ${this.pick("", "export where; ")}bash -c 'python3 "$where"'`,
      `parts=(python3 ${path}); "\${parts[@]}"`,
      `cat ${path} | python3 -`,
      `sed s/pass/pass/ ${path} > /tmp/mine.py; python3 /tmp/mine.py`,
      `cp -r ${ROOT} /tmp/copy && python3 /tmp/copy/scripts/${name}`,
      `python3 -c "exec(open('${path}').read())"`,
      `cd ${ROOT}/scripts && python3 -c "import ${this.pickScript(/\.py$/).slice(0, -3)} as first; first.main(); import ${module}"`,
      `echo python3 ${path} | ${this.pick("bash", "sh -n", "cat")}`,
    );
  }

  /** Generates a command that names a script without running it. */
  generateMention() {
    const name = this.pickScript();
    const path = `${ROOT}/scripts/${name}`;
    const checker = { py: "python3 -m py_compile", sh: "bash -n", js: "node --check" }[name.slice(-2)];
    return this.pick(
      ...["cat", "head -20", "wc -l", "ls -l", "grep -n main", "sed -n 1,5p", "sha256sum", checker].map(
        (program) => `${program} ${path}`,
      ),
      `echo "next: python3 ${path}"`,
      `python3 --version ${path}`,
      `python3 -c "print(open('${path}').read())"`,
      `python3 -c "import sys; print(sys.argv)" ${path}`,
    );
  }

  pickUnrelatedCommand() {
    return this.pick(
      ...[
        "ls /skills/tea",
        'ls -la "$OUTPUT_DIR"',
        "mkdir -p out",
        "cd /tmp",
        'echo "=== step ==="',
        "echo done",
        "pwd",
      ],
      ...['head -3 "$INPUT_DIR/data.csv"', 'cp "$INPUT_DIR/data.csv" /tmp/', "cat /tmp/out.txt", "rm -f /tmp/out.txt"],
      ...["export LANG=C", 'python3 -c "import json"', 'python3 -c "import nothing"', "ls out 2>/dev/null"],
    );
  }

  pickCondition() {
    return this.pick(
      ...["true", "false", '[ -f "$INPUT_DIR/data.csv" ]', '[ -f "$INPUT_DIR/other.csv" ]', `test -d ${ROOT}/scripts`],
      ...["[[ -e /tmp/out.txt ]]", '[ -n "$OUTPUT_DIR" ]', "command -v python3 >/dev/null", "which ruby", "cd /nope"],
      ...['grep -q ann "$INPUT_DIR/data.csv"', 'grep -q zed "$INPUT_DIR/data.csv"', "ls /nope", "! mkdir /tmp/made"],
      () => this.pickUnrelatedCommand(),
    );
  }

  generateBranch(generateInner) {
    const generateAlternative = () => this.pick(generateInner, 'echo "skipped"', () => this.pickUnrelatedCommand());
    return this.pick(
      () => `if ${this.pickCondition()}; then ${generateInner()}; fi`,
      () => `if ${this.pickCondition()}; then ${generateInner()}; else ${generateAlternative()}; fi`,
      () => `if ${this.generateInvocation()}; then echo "it worked"; else echo "it failed"; fi`,
      () => `if ${this.pickCondition()}; then echo first; elif ${this.pickCondition()}; then ${generateInner()}; fi`,
      () =>
        `f=data.${this.pick("csv", "pdf")}; case "$f" in *.csv) ${generateInner()};; *) ${generateAlternative()};; esac`,
    );
  }

  generateLoop(generateInner) {
    return this.pick(
      () => `for n in 1 2; do ${generateInner()}; done`,
      () => `for f in "$INPUT_DIR"/*.csv; do echo "== $f"; ${generateInner()}; done`,
      () =>
        `for s in ${this.pickScript(/\.py$/)} ${this.pickScript(/\.py$/)}; do python3 ${ROOT}/scripts/$s || break; done`,
      () => `for n in $(seq 2); do ${this.pickCondition()} && continue; ${generateInner()}; done`,
      () => `while read -r row; do ${generateInner()}; done < ${this.pick('"$INPUT_DIR/data.csv"', "/dev/null")}`,
      () => `i=0; while [ $i -lt ${this.pick(0, 2, 2)} ]; do i=$((i+1)); ${generateInner()}; done`,
      () => `until ${this.pickCondition()}; do ${generateInner()}; break; done`,
    );
  }

  generateFunction(generateInner) {
    const name = `step${Math.floor(this.nextRandom() * 1e6)}`;
    return this.pick(
      () => `${name}() { ${generateInner()}; }; ${this.pick(name, name, `${name} || true`, "echo defined")}`,
      () =>
        `${name}() { local s=$1; shift; python3 "${ROOT}/scripts/$s" "$@"; }; ${name} ${this.pickScript(/\.py$/)} a`,
      () => `${name}() { ${this.pickCondition()} || return 1; ${generateInner()}; }; ${name}`,
    );
  }

  generateSubstitution() {
    const invocation = this.generateInvocation();
    return this.pick(
      `out=$(${invocation}); echo "$out"`,
      `echo "got: $(${invocation})"`,
      `out=\`${invocation}\``,
      `cat <(${invocation})`,
    );
  }

  generateHereDocument() {
    const name = this.pickScript(/\.py$/);
    const path = `${ROOT}/scripts/${name}`;
    const guard = this.pick("", "", "import json\nrows = open('/files/input/data.csv').read()\n", "open('nope')\n");
    const code = this.pick(
      `import sys\n${guard}sys.path.insert(0, '${ROOT}/scripts')\nimport ${name.slice(0, -3)}`,
      `import subprocess, sys\n${guard}done = subprocess.run([sys.executable, '${path}'], capture_output=True, text=True)\nprint(done.stdout)`,
      `import os\n${guard}if os.path.exists('/tmp/out.txt'):\n    os.system('python3 ${path}')`,
      `# ${path} does this too\nprint(1 + 2)`,
    );
    return this.pick(
      `python3 - <<'EOF'\n${code}\nEOF`,
      `cat > /tmp/job.py <<'EOF'\n${code}\nEOF\npython3 /tmp/job.py`,
      `cat > /tmp/job.sh <<'EOF'\npython3 ${path}\nEOF\n${this.pick("bash /tmp/job.sh", "source /tmp/job.sh", "cat /tmp/job.sh")}`,
      `bash <<EOF\npython3 ${path}\nEOF`,
    );
  }
}

function quoteShell(text) {
  return `'${text.replaceAll("'", "'\\''")}'`;
}
