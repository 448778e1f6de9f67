import { createDataError } from "../../base/schema.js";
import type { RunSettings } from "../../project/test-config.js";
import { type Case, type Fixture, listExpectations, type ParsedCase } from "./case.js";
import type { FixtureResolver } from "./fixtures.js";
import { validateCase, validateToolNames } from "./validate.js";

/** State shared by the cases of a suite. */
export interface SuiteContext {
  settings: RunSettings;
  fixtures: FixtureResolver;
  getGraderFiles(): Fixture[];
}

/** Validates `parsedCase`, applies defaults and resolves its files. */
export function prepareCase(parsedCase: ParsedCase, suiteContext: SuiteContext): Case {
  validateCase(parsedCase);
  const {
    name,
    description: _,
    tags,
    prompt,
    turns: rawTurns,
    run,
    files: __,
    expect = {},
    ...caseSettings
  } = parsedCase.definition;
  const settings = mergeSettings(suiteContext.settings, caseSettings);
  validateToolNames(parsedCase, settings);
  // `triggered` applies to the entire conversation, even if it is set on a turn.
  const turns = rawTurns?.map(({ prompt, expect: { triggered: _, ...rest } = {} }) => ({ prompt, expect: rest }));
  const triggered = [expect, ...(rawTurns ?? []).map((turn) => turn.expect)].every(
    (expectations) => expectations?.triggered !== false,
  );
  return {
    name,
    declaredName: parsedCase.declaredName ?? name,
    tags: tags ?? [],
    kind: run === undefined ? "prompt" : "script",
    input: run ?? prompt ?? turns?.[0]?.prompt ?? "",
    turns,
    fixtures: resolveFixtures(parsedCase, suiteContext.fixtures),
    graderFiles: listExpectations({ turns, expect }).some(({ check }) => check)
      ? suiteContext.getGraderFiles()
      : undefined,
    expect: run === undefined ? { ...expect, triggered } : { ...expect, exitCode: expect.exitCode ?? 0 },
    ungraded: parsedCase.ungraded,
    settings,
  };
}

export function resolveFixtures(
  { base, definition, source, keyPath }: ParsedCase,
  fixtures: FixtureResolver,
): Fixture[] {
  return fixtures.resolve(base, definition.files ?? [], (index, message, help) =>
    createDataError(source, [...keyPath, "files", index], message, help),
  );
}

/** Merges shallowly, except that `request` and `tools` are merged by key. */
export function mergeSettings(base: RunSettings, overrides: RunSettings): RunSettings {
  return {
    ...base,
    ...overrides,
    ...(base.request && overrides.request && { request: { ...base.request, ...overrides.request } }),
    ...(base.tools && overrides.tools && { tools: { ...base.tools, ...overrides.tools } }),
  };
}
