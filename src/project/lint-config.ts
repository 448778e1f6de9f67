import * as v from "valibot";
import { defineDictionary, defineStrictObject } from "../base/schema.js";
import { SURFACES } from "../platform/surfaces.js";

const RuleLevels = v.pipe(
  defineDictionary(v.string(), v.picklist(["error", "warning", "note", "off"])),
  v.description("Severity overrides, by the rule id that `skillkit rules` lists."),
);

const SurfaceName = v.pipe(v.picklist(SURFACES), v.description("The surface that the skills run on. Default: api."));

const SkillLintConfig = defineStrictObject({ surface: v.optional(SurfaceName), rules: v.optional(RuleLevels) });

export const LintConfig = defineStrictObject({
  surface: v.optional(SurfaceName),
  rules: v.optional(RuleLevels),
  skills: v.optional(
    v.pipe(defineDictionary(v.string(), SkillLintConfig), v.description("Settings for individual skills, by name.")),
  ),
});
