import { openProject as open } from "../../src/project/project.js";

/** Opens the project that contains `cwd`, with the test's `process.env`. */
export const openProject = (cwd = process.cwd()) => open({ cwd, processEnv: process.env });
