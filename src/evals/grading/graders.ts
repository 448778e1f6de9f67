import { toSkillkitError } from "../../base/system-error.js";
import type { Project } from "../../project/project.js";
import type { RunResult } from "../../sandbox/command.js";
import { openContainer } from "../../sandbox/container.js";
import { validateFileName } from "../../sandbox/files.js";
import { EXTRA_DIR } from "../../sandbox/layout.js";
import { DEFAULT_TIMEOUT_MS, describeSizeLimit } from "../../sandbox/limits.js";
import { type BundleFile, requiresLfEndings } from "../../skill/bundle/bundle.js";
import { toLfEndings } from "../../skill/bundle/digest.js";
import { type Case, listExpectations } from "../cases/case.js";
import { readFixture, readInputs } from "../cases/fixtures.js";
import type { RunRequest } from "../planning/plan.js";
import { getFinalAnswer, hasRun, isGradable, type RunRecord } from "../runners/run-record.js";
import { createHiddenFailureError, resolveExitStatus } from "../runners/script/exit-status.js";
import { joinOutput } from "../trace/steps.js";
import type { GraderRun } from "./checks/graded-check.js";
import { listScopes } from "./scope.js";

/** The environment variables of a grader, with their paths relative to `EXTRA_DIR`. */
const GRADER_PATHS = {
  OUTPUT_DIR: "output",
  EVALS_DIR: "evals",
  ANSWER_FILE: "answer.txt",
  TRANSCRIPT_FILE: "transcript.json",
};
const ASSIGNMENTS = Object.entries(GRADER_PATHS).map(([name, path]) => `${name}=${EXTRA_DIR}/${path}`);
const PRELUDE = `export ${ASSIGNMENTS.join(" ")}; mkdir -p "$OUTPUT_DIR" "$EVALS_DIR"; `;

export function hasGraders(request: RunRequest, record: RunRecord): boolean {
  return hasRun(record) && listExpectations(request).some(({ check }) => check);
}

/** Runs the `check` commands of each gradable scope. Each command gets a new container, so it cannot affect the others. */
export async function runGraders(
  request: RunRequest,
  record: RunRecord,
  project: Project,
  signal: AbortSignal,
): Promise<GraderRun[]> {
  const graderRuns: GraderRun[] = [];
  for (const { turn, expect, cumulativeRecord } of listScopes(request, record)) {
    for (const command of isGradable(cumulativeRecord) ? [expect.check ?? []].flat() : []) {
      const outcome = await runGrader(command, request.case, cumulativeRecord, project, signal).catch((cause) => {
        const error = signal.aborted ? "it was interrupted" : toSkillkitError(cause, project.cwd).message;
        return { exitCode: 0, output: "", error };
      });
      graderRuns.push({ turn, command, ...outcome });
    }
  }
  return graderRuns;
}

async function runGrader(command: string, testCase: Case, record: RunRecord, project: Project, signal: AbortSignal) {
  const skills = record.skills.flatMap(({ name, files }) => (files ? { name, files } : []));
  const contents = { skills, inputs: readInputs(testCase), extra: buildGraderFiles(testCase, record) };
  const container = await openContainer(contents, project.processEnv);
  try {
    const result = await container.run(PRELUDE + command, { signal, watchPipelines: true, stopOnFailure: true });
    const { output, exitCode } = resolveExitStatus(0, result, joinOutput(result.stdout, result.stderr));
    const isSilentPass = exitCode === 0 && output === "";
    const error = describeGraderError(result) ?? (isSilentPass ? findUnusedTests(command, contents.extra) : undefined);
    return { output, exitCode, error };
  } finally {
    await container.close();
  }
}

function describeGraderError(result: RunResult): string | undefined {
  if (result.limit === "time") return `the grader took over ${DEFAULT_TIMEOUT_MS / 1000} s`;
  if (result.sizeLimit) return `the grader ${describeSizeLimit(result.sizeLimit)}`;
  return createHiddenFailureError(result.missingDependency, result.hiddenCrash)?.message;
}

/** Returns a message if `command` only runs a file that defines a `TestCase` class and starts no test runner. */
function findUnusedTests(command: string, files: readonly BundleFile[]): string | undefined {
  const name = /^python3? \$\{?EVALS_DIR\}?\/(\S+\.py)$/.exec(command.trim().replaceAll('"', ""))?.[1];
  const source = files.find(({ path }) => path === `${GRADER_PATHS.EVALS_DIR}/${name}`)?.content.toString() ?? "";
  const hasTopLevelCode = /^(?!(?:import|from|class|def) |[\s#@)]|$)/m.test(source);
  if (hasTopLevelCode || !/^class \w+\((?:unittest\.)?TestCase\)/m.test(source)) return undefined;
  return `the grader ran no tests: ${name} defines a TestCase, but does not call \`unittest.main()\``;
}

function buildGraderFiles({ input, graderFiles = [] }: Case, record: RunRecord): BundleFile[] {
  const createFile = (path: string, content: Buffer, executable = false) => ({ path, content, executable });
  const responses = record.responses.map(({ raw }) => raw);
  const transcript = JSON.stringify({ transcriptVersion: 1, input, steps: record.steps, responses }, null, 2);
  return [
    ...record.files.map(({ name, content }) =>
      createFile(`${GRADER_PATHS.OUTPUT_DIR}/${validateFileName(name)}`, content),
    ),
    // Scripts are made executable and get LF line endings. The case's digest ignores both, so neither may affect the result.
    ...graderFiles.map((fixture) => {
      const content = readFixture(fixture);
      const isScript = requiresLfEndings(fixture.name, content);
      return createFile(
        `${GRADER_PATHS.EVALS_DIR}/${fixture.name}`,
        isScript ? toLfEndings(content) : content,
        isScript,
      );
    }),
    createFile(GRADER_PATHS.ANSWER_FILE, Buffer.from(getFinalAnswer(record))),
    createFile(GRADER_PATHS.TRANSCRIPT_FILE, Buffer.from(transcript)),
  ];
}
