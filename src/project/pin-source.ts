import { relative, resolve } from "node:path";
import * as v from "valibot";
import { toPosix } from "../base/paths.js";
import { EnvironmentName } from "./names.js";
import type { Project } from "./project.js";

/** Identifies the pins that a generated file follows. It is stored in `INSTALL_RECORD`, `PACK_RECORD` or `PINS_RECORD`, next to that file. */
export const PinSource = v.object({
  /** The project root, relative to the record's directory. One repository can hold several projects. */
  project: v.string(),
  target: v.string(),
  env: EnvironmentName,
  /** The skills that were named. If absent, all pins of `env`. */
  skills: v.optional(v.array(v.string())),
});

export type PinSource = v.InferOutput<typeof PinSource>;

export function createSource({ root }: Project, recordDirectory: string, target: string, env: string): PinSource {
  return { project: toPosix(relative(recordDirectory, root)) || ".", target, env };
}

export function isProjectSource({ root }: Project, recordDirectory: string, source: PinSource): boolean {
  return resolve(recordDirectory, source.project) === root;
}
