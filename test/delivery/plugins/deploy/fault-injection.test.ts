import fc from "fast-check";
import { expect, test } from "vitest";
import { startCli } from "../../../support/cli.js";
import { createApiError, dropResponse, type Interceptor } from "../../../support/server.js";
import { createPluginProject } from "./support.js";

type PluginProject = Awaited<ReturnType<typeof createPluginProject>>;

/** In the organisation's simulated time, longer than the interval between an upload and the next read. */
const SLOW_SCAN_MS = 45_000;

/** Routes each organisation request through `faultInterceptor`. Returns a list that collects invariant violations. */
function injectFaults(testProject: PluginProject, faultInterceptor: Interceptor): string[] {
  const violations: string[] = [];
  let wasServed = false;
  const checkInvariants = () => {
    const [plugin, ...otherPlugins] = testProject.org.listPlugins();
    const versions = testProject.org.listPluginVersions();
    if (otherPlugins.length > 0) violations.push("there is a second plugin");
    // Identical content may be uploaded again only to complete a pending registration.
    const isDuplicate = ({ manifest_version }, index: number) =>
      versions
        .slice(0, index)
        .some(
          (version, earlierIndex) =>
            version.manifest_version === manifest_version && hasRegisteredVersion(earlierIndex, index),
        );
    const hasRegisteredVersion = (startIndex: number, endIndex: number) =>
      versions.slice(startIndex, endIndex).some(({ registered }) => registered);
    if (versions.some(isDuplicate)) violations.push("a version was uploaded twice");
    const servedVersion = testProject.org.getMemberVersion();
    if (wasServed && !servedVersion) violations.push("members lost the plugin");
    if (!servedVersion && plugin?.settings.organization)
      violations.push("members were given a version that is not ready");
    wasServed ||= servedVersion !== undefined;
  };
  testProject.org.intercept = async (request, next) => {
    if (!request.url.includes("/organizations/")) return next();
    return faultInterceptor(request, async () => {
      const response = await next();
      checkInvariants();
      response.headers.set("retry-after-ms", "1");
      return response;
    });
  };
  return violations;
}

test("the built CLI deploys a release and a rollback despite every kind of injected fault", async () => {
  const testProject = await createPluginProject({ scanMs: SLOW_SCAN_MS });
  let faults: Interceptor[] = [];
  let job: ReturnType<typeof startCli>;
  const violations = injectFaults(testProject, (request, next) =>
    (request.method === "POST" ? (faults.shift() ?? passThrough) : passThrough)(request, next),
  );
  const passThrough: Interceptor = (_, next) => next();
  const throttle: Interceptor = async () => createApiError(429, "rate_limit_error");
  const failBefore: Interceptor = async () => createApiError(529, "overloaded_error");
  const failAfter: Interceptor = (_, next) => next().then(() => createApiError(500, "api_error"));
  const kill: Interceptor = (_, next) => next().finally(() => job.child.kill("SIGKILL") && job.done);
  const leavePending: Interceptor = (_, next) => {
    testProject.org.options.shouldRegister = () => false;
    return next().finally(() => delete testProject.org.options.shouldRegister);
  };
  // Each job starts from the committed lockfile, as a fresh clone would.
  const deploy = async (...plannedFaults: Interceptor[]) => {
    faults = plannedFaults;
    const result = await testProject.runUncommitted(() => {
      job = startCli(testProject.dir, "deploy --plugin kit --installation available --yes", testProject.org.env);
      return job.done;
    });
    expect(faults).toEqual([]);
    return { ...result, servedText: await testProject.readServedText() };
  };

  const firstResult = await deploy(throttle, leavePending, dropResponse, failAfter, failBefore);
  expect(firstResult).toMatchObject({
    code: 0,
    servedText: "One.",
    stderr: expect.stringContaining("cannot be undone"),
  });

  await testProject.release("tea", "Two.");
  expect(await deploy(kill)).toMatchObject({ code: null, servedText: "One." });
  const secondResult = await deploy(failBefore, dropResponse);
  expect(secondResult).toMatchObject({
    code: 0,
    servedText: "Two.",
    stderr: expect.not.stringContaining("cannot be undone"),
  });

  await testProject.rollback();
  expect(await deploy(throttle, kill)).toMatchObject({ code: null, servedText: "One." });

  await testProject.release("tea", "local-scan: fail");
  const failedResult = await deploy(passThrough);
  expect(failedResult).toMatchObject({
    code: 2,
    servedText: "One.",
    stdout: expect.stringMatching(/Waiting for the content scan/),
  });
  expect(failedResult.stderr).toMatch(/error\[scan-failed\].*\(other\); skillkit had uploaded a version/);
  expect([violations, testProject.org.listPluginVersions().length]).toEqual([[], 4]);
});

const jobArbitrary = fc.record({
  change: fc.constantFrom("release", "release", "rollback", "bad release", "none"),
  /** The fault injected into each write request. Reads periodically fail with 429 or 500. */
  faults: fc.array(
    fc.constantFrom(
      "none",
      "429",
      "5xx before",
      "5xx after",
      "pending",
      "killed before",
      "killed after",
      "pending and lost",
    ),
    { maxLength: 3 },
  ),
  commits: fc.boolean(),
});

test.each(
  fc.sample(fc.array(jobArbitrary, { minLength: 5, maxLength: 5 }), 5).map((jobs, index) => [index, jobs] as const),
)("schedule %i converges, and members always have a scanned version", async (index, jobs) => {
  // Most scans finish before the next poll, which keeps the test fast.
  const testProject = await createPluginProject({ scanMs: index % 4 === 0 ? SLOW_SCAN_MS : 5000 });
  let faults: string[] = [];
  let isKilled = false;
  let readCount = 0;
  const violations = injectFaults(testProject, async (request, next) => {
    if (isKilled) return createApiError(400, "invalid_request_error");
    if (request.method === "GET")
      return ++readCount % 11 === 0 ? createApiError(readCount % 2 ? 429 : 500, "api_error") : next();
    const fault = faults.shift() ?? "none";
    isKilled = fault.startsWith("killed");
    if (fault === "429") return createApiError(429, "rate_limit_error");
    if (fault.endsWith("before")) return createApiError(500, "api_error");
    testProject.org.options.shouldRegister = () => !fault.startsWith("pending");
    const response = await next();
    return fault === "none" || fault === "pending" ? response : createApiError(500, "api_error");
  });
  const deploy = (plannedFaults: string[]) => {
    [faults, isKilled] = [[...plannedFaults], false];
    return testProject.deploy({ installation: "available" });
  };

  const texts = ["One."];
  for (const [jobIndex, { change, faults: plannedFaults, commits }] of [
    ...jobs,
    { change: "release", faults: [] },
  ].entries()) {
    if (change.endsWith("release")) {
      texts.push(change === "release" ? `Text ${jobIndex}.` : `Text ${jobIndex}, local-scan: fail`);
      await testProject.release("tea", texts.at(-1));
    } else if (change === "rollback" && texts.length > 1) {
      texts.pop();
      await testProject.rollback();
    }
    const isCommitted = commits && !plannedFaults.some((fault) => fault.startsWith("killed"));
    const { error } = await (isCommitted
      ? deploy(plannedFaults)
      : testProject.runUncommitted(() => deploy(plannedFaults)));
    const failureContext = `job ${jobIndex} of ${JSON.stringify(jobs)}: ${error?.message}`;
    expect(violations, failureContext).toEqual([]);
    if (isKilled) continue;
    const shouldFailScan = texts.at(-1).endsWith("fail");
    expect(error?.code, failureContext).toBe(shouldFailScan ? "scan-failed" : undefined);
    if (!shouldFailScan) expect(await testProject.readServedText(), failureContext).toBe(texts.at(-1));
  }
});
