import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { resolvePackagePath } from "../../base/package.js";
import { LIBRARIES, type Library, PROGRAMS } from "../../platform/inventory.js";
import { API_PYTHON } from "../../platform/sandbox-info.js";
import type { EngineName } from "../sandbox.js";

export type SetupKind = "bubblewrap" | EngineName;

export const CONDA_CHANNEL = "conda-forge";

/**
 * The libraries that conda-forge cannot install, by conda platform. One unsolvable package fails the whole solve.
 * tabula-py has no linux-aarch64 build, and pdfkit depends on wkhtmltopdf, which is built for linux-64 only.
 */
const UNAVAILABLE_LIBRARIES: Record<string, readonly string[]> = { "linux-aarch64": ["pdfkit", "tabula-py"] };

export function getOmittedLibraries(platform: string): string[] {
  return [...(UNAVAILABLE_LIBRARIES[platform] ?? [])];
}

/** The inventory's libraries, except those whose pip name is in `omittedLibraries`. */
export function listLibraries(omittedLibraries: readonly string[]): Library[] {
  return LIBRARIES.filter(({ name }) => !omittedLibraries.includes(name));
}

export function listPackages(omittedLibraries: readonly string[]): string[] {
  return [
    `python=${API_PYTHON}`,
    ...listLibraries(omittedLibraries).map(({ conda }) => conda),
    ...PROGRAMS.flatMap(({ conda }) => conda ?? []),
  ];
}

/** Measured on linux-64, and rounded up. */
export const DOWNLOAD_BYTES = 500_000_000;
export const DISK_BYTES = 2_000_000_000;

export function getContainerfilePath(): string {
  return resolvePackagePath("container", "Containerfile");
}

export function readDefaultBaseImage(): string {
  return /^ARG BASE=(\S+)/m.exec(readFileSync(getContainerfilePath(), "utf8"))?.[1] ?? "";
}

/** Hashes the inventory and, for an image, the Containerfile. The digest is the same on every platform. */
export function computeRecipeDigest(kind: SetupKind): string {
  const hash = createHash("sha256").update(listPackages([]).sort().join("\n"));
  if (kind !== "bubblewrap") hash.update(readFileSync(getContainerfilePath(), "utf8").replaceAll("\r\n", "\n"));
  return hash.digest("hex");
}
