import { generateShellLine, INPUTS, SCRIPTS, STARTS_FILE } from "./shell-lines.mjs";

const FILES = Object.entries(SCRIPTS).map(([name, text]) => ({
  path: `scripts/${name}`,
  content: Buffer.from(text),
  executable: text.startsWith("#!"),
}));
const SKILLS = [{ name: "tea", files: FILES }];

/** Runs the command for `seed` in a new container. `started` is the ground truth, and is not part of `step`. */
export async function runLine(seed, { openContainer, joinOutput }, processEnv) {
  const { command, named } = generateShellLine(seed);
  const inputs = Object.entries(INPUTS).map(([name, content]) => ({ name, content }));
  const container = await openContainer({ skills: SKILLS, inputs }, processEnv);
  try {
    await container.writeFile(STARTS_FILE, "");
    const { stdout, stderr, exitCode, limit } = await container.run(command, { timeoutMs: 30_000 });
    const result = limit
      ? { output: "", error: "execution_time_exceeded" }
      : { output: joinOutput(stdout, stderr), exitCode };
    const started = String(await container.readFile(STARTS_FILE)).split("\n");
    return { seed, named, started, step: { kind: "bash", input: command, fileIds: [], ...result } };
  } finally {
    await container.close();
  }
}

/** Compares `ran` with the ground truth for every script of the skill, whether or not the command names it. */
export function judgeLine({ named, started, step }, { createSkillTracer }) {
  const skillUse = createSkillTracer(SKILLS, new Map(Object.entries(INPUTS))).traceSkillUse([step]);
  const listScriptsWithAnswer = (answer) =>
    Object.keys(SCRIPTS).filter((name) => skillUse.detectStart(`/skills/tea/scripts/${name}`).answer === answer);
  return {
    falsePasses: listScriptsWithAnswer("yes").filter((name) => !started.includes(name)),
    falseFailures: listScriptsWithAnswer("no").filter((name) => started.includes(name)),
    unclear: listScriptsWithAnswer("unclear"),
    unstarted: named.filter((name) => !started.includes(name)),
  };
}
