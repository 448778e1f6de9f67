import { existsSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { readJsonSides } from "../base/merge-conflict.js";
import { defineFormatVersion } from "../base/schema.js";
import { INSTALL_RECORD, SkillName } from "./names.js";
import { PinSource } from "./pin-source.js";

const MAX_RECORD_BYTES = 10_000_000;

/** A copy has a `digest`. A link has its target path in `link`. */
const CONTENT_FIELDS = { digest: v.optional(v.string()), link: v.optional(v.string()) };
const InstallEntry = v.looseObject({
  name: SkillName,
  ...CONTENT_FIELDS,
  /** The previous content. Recorded only while the skill is being replaced, when either version may be on disk. */
  replaces: v.optional(v.looseObject(CONTENT_FIELDS)),
});

const InstallDocument = v.looseObject({
  installVersion: defineFormatVersion(1),
  sources: v.optional(v.array(PinSource)),
  skills: v.array(InstallEntry),
});

export type InstallEntry = v.InferOutput<typeof InstallEntry>;

export interface InstallRecord {
  skills: Map<string, InstallEntry>;
  /** The pins that the installed skills follow. Undefined if the record has no `sources`. */
  sources: PinSource[] | undefined;
  /** Whether the file has git conflict markers. If so, each entry's `replaces` holds the "theirs" side. */
  hasConflict: boolean;
}

export function loadInstallRecord(directory: string, cwd: string): InstallRecord {
  const file = join(directory, INSTALL_RECORD);
  if (!existsSync(file)) return { skills: new Map(), sources: undefined, hasConflict: false };
  const options = { file, code: "install-record-invalid", cwd } as const;
  const [ours, theirs] = readJsonSides(InstallDocument, options, MAX_RECORD_BYTES);
  const skills = new Map(ours.skills.map((skill) => [skill.name, skill]));
  for (const { name, digest, link } of theirs?.skills ?? []) {
    skills.set(name, { ...(skills.get(name) ?? { name, digest, link }), replaces: { digest, link } });
  }
  return { skills, sources: ours.sources ?? theirs?.sources, hasConflict: theirs !== undefined };
}

/** Returns the skills that `install` has written to `directory`, by name. */
export function readInstallEntries(directory: string, cwd: string): Map<string, InstallEntry> {
  return loadInstallRecord(directory, cwd).skills;
}
