import { Argument, Option } from "commander";
import { type LockResult, mergeLockfiles } from "../../operations/lock.js";
import type { CommandDefinition } from "../command.js";
import { createDryRunOption } from "../flags.js";
import { printDelivery } from "../views/delivery.js";

export const command: CommandDefinition<["merge"], { ours?: boolean; theirs?: boolean; dryRun?: boolean }, LockResult> =
  {
    details:
      "Keeps the versions of both sides, and renumbers colliding versions by upload time. Fails on a conflict that needs --ours or --theirs.",
    examples: [
      ["skillkit lock merge", "after git reports a conflict"],
      ["skillkit lock merge --theirs", "where both sides moved a pin, take theirs"],
    ],
    arguments: [new Argument("<action>", "The action to run").choices(["merge"])],
    options: [
      new Option("--ours", "Resolve the remaining conflicts with the side above =======").conflicts("theirs"),
      new Option("--theirs", "Resolve the remaining conflicts with the side below ======="),
      createDryRunOption(),
    ],
    run({ args: [action], flags: { ours, theirs, dryRun }, context }) {
      return mergeLockfiles(context, { action, dryRun, prefer: ours ? "ours" : theirs ? "theirs" : undefined });
    },
    show(result, { flags, terminal }) {
      const { merged, generated, dryRun } = result;
      for (const { file, renumbered, decided } of merged) {
        for (const { skill, from, to } of renumbered) terminal.printStep("Renumbered", `${skill} v${from} → v${to}`);
        for (const conflict of decided)
          terminal.printStep(flags.ours ? "Took ours" : "Took theirs", conflict, "yellow");
        terminal.printStep(dryRun ? "Would merge" : "Merged", file);
      }
      if (merged.length === 0) terminal.print("No lockfile has a conflict.");
      printDelivery(terminal, result);
      if (dryRun || merged.length + generated.length === 0) return;
      const paths = [...merged.map(({ file }) => file), ...(generated.length > 0 ? ["<the generated files>"] : [])];
      terminal.print(`Next: git add ${paths.join(" ")}`);
    },
  };
