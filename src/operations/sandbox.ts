import { SkillkitError } from "../base/error.js";
import { formatBytes } from "../base/format.js";
import { type SetupOutcome, type SetupPlan, type SetupStep, setupSandbox } from "../sandbox/setup/setup.js";
import type { CallerContext, DryRunOption, YesOption } from "./context.js";
import { runOperation } from "./operation-context.js";
import type { Result } from "./result.js";

export interface SandboxOptions extends DryRunOption, YesOption {
  action: "setup";
  /** For Docker and Podman: the image to build on, which needs bash and micromamba. */
  base?: string;
  /** Called with the planned downloads, before confirmation. */
  onPlan?(plan: SetupPlan): void;
  onStep?(step: SetupStep): void;
  /** Receives each line that the installer prints. */
  onOutput?(line: string): void;
}

export type SandboxResult = Result<SetupOutcome & { dryRun: boolean }>;

/** Installs an environment like the API's container, unless it is already installed. Needs no project. */
export function setUpSandbox(context: CallerContext, options: SandboxOptions): Promise<SandboxResult> {
  return runOperation(context, async (operation) => {
    const { action, base, dryRun = false, onStep, onOutput } = options;
    if (action !== "setup") throw new SkillkitError("usage", `unknown action "${action}"`, { help: "use setup" });
    const { processEnv, signal } = context;
    const confirm = (plan: SetupPlan) => {
      options.onPlan?.(plan);
      const image = plan.base === null ? "" : ` and the image ${plan.base}`;
      return operation.confirm(
        `Download about ${formatBytes(plan.downloadBytes)} from ${plan.channel}${image}?`,
        options.yes,
      );
    };
    const outcome = await setupSandbox(processEnv, { base, dryRun, signal, confirm, onStep, onOutput });
    if (processEnv.SKILLKIT_PYTHON)
      operation.warn("SKILLKIT_PYTHON is set, and is used instead of the Python that setup installs");
    return { dryRun, ...outcome };
  });
}
