import { expect, onTestFinished } from "vitest";
import { discoverSkills } from "../../src/project/discover.js";
import { openContainer } from "../../src/sandbox/container.js";
import { readSkill } from "../../src/skill/read.js";
import { openProject } from "../support/open-project.js";

type Sample = [content: string | Buffer, ...args: string[]];

// One Python process runs all the samples, because just-bash takes a second to start Python.
const DRIVER = `
import contextlib, io, json, os, runpy, sys
script, calls = sys.argv[1], json.load(open("calls.json"))
sys.path.insert(0, os.path.dirname(script))
outputs = []
for call in calls:
    sys.argv = [script, *call]
    with contextlib.redirect_stdout(io.StringIO()) as output:
        try:
            runpy.run_path(script, run_name="__main__")
        except SystemExit as stop:
            print(stop.code)
    outputs.append(output.getvalue())
print(json.dumps(outputs))
`;

/** Runs `script` of this project's skill `name` on each sample in `table`, and asserts that the output contains the expected strings. */
export async function expectOutputs(name: string, script: string, table: Record<string, [Sample, ...string[]]>) {
  const rows = Object.entries(table);
  const outputs = await runScript(
    name,
    script,
    rows.map(([, [sample]]) => sample),
  );
  for (const [index, [label, [, ...expected]]] of rows.entries()) {
    for (const text of expected) expect.soft(outputs[index], label).toContain(text);
  }
}

async function runScript(name: string, script: string, samples: Sample[]): Promise<string[]> {
  const project = openProject();
  const bundle = readSkill(project, discoverSkills(project, [name]).skills[0]).bundle();
  const inputs = samples.map(([content], index) => ({ name: `${index}.txt`, content }));
  const container = await openContainer({ skills: [bundle], inputs }, process.env);
  onTestFinished(() => container.close());
  const calls = samples.map(([, ...args], index) => [`/files/input/${index}.txt`, ...args]);
  await container.writeFile("calls.json", JSON.stringify(calls));
  await container.writeFile("driver.py", DRIVER);
  const { stdout, stderr, exitCode } = await container.run(`python3 driver.py /skills/${name}/${script}`);
  if (exitCode !== 0) throw new Error(stderr);
  return JSON.parse(stdout);
}
