import { loadSuite } from "../../src/evals/cases/suite.js";
import { discoverSkills } from "../../src/project/discover.js";
import { createSkillFiles, createTempDirectory, type FileTree } from "../support/directory.js";
import { openProject } from "../support/open-project.js";

export function createTeaProject(evals: FileTree, testConfig = {}) {
  const files = Object.entries(evals).map(([path, content]) => [`skills/tea/evals/${path}`, content]);
  return createTempDirectory({
    ...createSkillFiles("tea"),
    "skillkit.config.json": JSON.stringify({ test: testConfig }),
    ...Object.fromEntries(files),
  });
}

export function loadFirstSuite(dir: string) {
  const project = openProject(dir);
  return loadSuite(project, discoverSkills(project).skills[0]);
}

export const loadTeaSuite = (evals: FileTree, testConfig = {}) => loadFirstSuite(createTeaProject(evals, testConfig));
export const createSingleCaseFile = (fields: string) => ({ "cases.yaml": `cases:\n  - { name: a, ${fields} }\n` });

export function getLoadError(evals: FileTree, testConfig = {}) {
  try {
    loadTeaSuite(evals, testConfig);
  } catch (error) {
    return { ...error.location, text: `${error.message}; ${error.help}` };
  }
  return undefined;
}
