import { memoizeByKey } from "../base/memoize.js";
import { buildGraph } from "./references/graph.js";
import type { Skill } from "./skill.js";
import { readTexts } from "./texts.js";

// These are not methods of `Skill`, so that a command that only hashes or copies a skill loads no parser.

export const getSkillTexts = memoizeByKey((skill: Skill) => readTexts(skill));

export const getReferenceGraph = memoizeByKey((skill: Skill) => buildGraph(skill, getSkillTexts(skill).files));
