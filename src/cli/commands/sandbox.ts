import { Argument, Option } from "commander";
import { formatBytes, formatCount } from "../../base/format.js";
import { type SandboxResult, setUpSandbox } from "../../operations/sandbox.js";
import type { SetupPlan, SetupStep } from "../../sandbox/setup/setup.js";
import type { CommandDefinition } from "../command.js";
import { createDryRunOption, createYesOption } from "../flags.js";

const REASON_MESSAGES: Record<SetupPlan["reason"], string> = {
  missing: "The sandbox has not been set up.",
  outdated: "The sandbox was set up with a different package list or base image.",
  damaged: "The sandbox that was set up no longer works.",
};

const STEP_MESSAGES: Record<SetupStep, string> = {
  waiting: "Waiting for another setup to finish. If none is running, remove the .lock directory in skillkit's cache.",
  installing: "Installing, which takes a minute or more…",
  checking: "Checking that each library imports…",
};

export const command: CommandDefinition<["setup"], { base?: string; yes?: boolean; dryRun?: boolean }, SandboxResult> =
  {
    details:
      "Installs Python 3.11 with the API container's documented libraries and programs, from conda-forge, once for " +
      "all your projects. If bubblewrap cannot run, builds a Docker or Podman image. Asks for confirmation.",
    examples: [
      ["skillkit sandbox setup", "list the downloads, confirm, and install"],
      ["skillkit sandbox setup --yes", "the same in CI; a second run does nothing"],
    ],
    arguments: [new Argument("<action>", "The action to run").choices(["setup"])],
    options: [
      new Option("--base <image>", "For Docker and Podman: build on this image, which needs bash and micromamba"),
      createYesOption(),
      createDryRunOption(),
    ],
    shutdownMessage: "removing the unfinished setup",
    run: ({ args: [action], flags, context, terminal }) =>
      setUpSandbox(context, {
        ...flags,
        action,
        onPlan: (plan) => terminal.printNote(formatSetupPlan(plan)),
        onStep(step) {
          terminal.showProgress("");
          terminal.printNote(STEP_MESSAGES[step]);
        },
        onOutput: (line) => terminal.showProgress(line),
      }),
    show({ status, sandbox: kind, python, location, cache, plan, platform, omittedLibraries }, { terminal }) {
      if (omittedLibraries.length > 0) {
        terminal.printStep("Omitted", `${omittedLibraries.join(", ")}  (conda-forge has no build for ${platform})`);
      }
      if (status === "planned" && plan) {
        terminal.print(formatSetupPlan(plan));
        return terminal.printStep(
          "Would set up",
          kind === "bubblewrap" ? `${kind}, in ${cache}` : `an image for ${kind}`,
        );
      }
      terminal.printStep(
        status === "installed" ? "Set up" : "Unchanged",
        `${kind}, with Python ${python}  (${location})`,
      );
      if (status === "installed") terminal.print("Next: skillkit test");
    },
  };

function formatSetupPlan({ reason, installer, base, channel, packages, downloadBytes, diskBytes }: SetupPlan): string {
  const image = base === null ? "" : `build on the image ${base}, and `;
  return [
    `${REASON_MESSAGES[reason]} ${installer} will ${image}download ${formatCount(packages.length, "package")} from ${channel}, with their dependencies:`,
    `  ${packages.join(" ")}`,
    `That is about ${formatBytes(downloadBytes)} to download, and ${formatBytes(diskBytes)} on disk.`,
  ].join("\n");
}
