import { formatCount } from "../../base/format.js";
import { formatVersionLabel } from "../../lockfile/entry.js";
import type { PackMarketplaceResult } from "../../operations/pack/marketplace.js";
import type { PackPinsResult } from "../../operations/pack/pins.js";
import type { Terminal } from "../terminal.js";

const MAX_PRINTED_CHANGES = 20;

const CHANGE_DESCRIPTIONS: Record<PackMarketplaceResult["changes"][number]["change"], string> = {
  added: "is missing",
  changed: "differs",
  removed: "should be removed",
  foreign: "was not written by skillkit",
};

export function printMarketplace(terminal: Terminal, result: PackMarketplaceResult, check = false): void {
  const { plugins, marketplace, changes } = result;
  for (const { name, version, path, changed, skills } of plugins) {
    if (version === null)
      terminal.printStep(check ? "Stale" : "Removed", `${name}  (${path})`, check ? "yellow" : "green");
    else
      printPackStep(terminal, `${name} ${version}  (${path}, ${formatCount(skills.length, "skill")})`, changed, check);
  }
  printPackStep(terminal, marketplace.path, marketplace.changed, check);
  if (check) {
    terminal.printLines(
      changes.slice(0, MAX_PRINTED_CHANGES).map(({ path, change }) => `${path} ${CHANGE_DESCRIPTIONS[change]}`),
    );
    if (changes.length > MAX_PRINTED_CHANGES) terminal.print(`and ${changes.length - MAX_PRINTED_CHANGES} more`);
  } else if (!result.error && (marketplace.changed || plugins.some(({ changed }) => changed))) {
    terminal.print(
      result.gitIgnored
        ? "Git ignores the whole marketplace, so a commit does not deliver it to users."
        : "Commit and push the marketplace: users get the change when their plugins next update.",
    );
  }
}

export function printPinnedZips(terminal: Terminal, { skills, retired }: PackPinsResult, check = false): void {
  for (const { name, version, zip, changed } of skills) {
    printPackStep(terminal, `${name} ${formatVersionLabel(version)}  (${zip})`, changed, check);
  }
  for (const { name, zip } of retired) {
    terminal.printStep("Retired", `${name}: remove it wherever you uploaded it, then delete ${zip}`, "yellow");
  }
  const changedNames = skills.filter((skill) => skill.changed).map(({ name }) => name);
  if (!check && changedNames.length > 0)
    terminal.print(`Changed since the last pack, to upload: ${changedNames.join(", ")}`);
}

function printPackStep(terminal: Terminal, text: string, changed: boolean, check: boolean): void {
  if (!changed) terminal.printStep("Unchanged", text, "dim");
  else terminal.printStep(check ? "Stale" : "Packed", text, check ? "yellow" : "green");
}
