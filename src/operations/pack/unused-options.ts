import { SkillkitError } from "../../base/error.js";
import type { SkillsOption } from "../context.js";

interface AnyPackOptions extends SkillsOption {
  surface?: string;
  out?: string;
  check?: boolean;
  force?: boolean;
}

/** Throws for an option that has no effect when packing `source`, because the user probably meant to pack something else. */
export function assertNoUnusedOptions(
  source: "directories" | "pins" | "marketplace",
  { skills = [], surface = "api", check, force }: AnyPackOptions,
): void {
  if (source === "marketplace") {
    if (skills.length === 0 && surface === "api") return;
    const unusedOption = skills.length > 0 ? "skill arguments" : `--surface ${surface}`;
    throw new SkillkitError("usage", `--format marketplace cannot be combined with ${unusedOption}`, {
      help: 'a marketplace contains all the "plugins" in the config',
    });
  }
  if (force)
    throw new SkillkitError("usage", "--force applies only to a marketplace", { help: "add --format marketplace" });
  if (check && source === "directories") {
    throw new SkillkitError("usage", "--check requires --env or --format marketplace", {
      help: "add one of those flags",
    });
  }
}
