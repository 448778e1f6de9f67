import { formatBytes, formatNumber } from "../base/format.js";
import { sum } from "../base/sum.js";
import type { Position } from "../base/text.js";
import { MAX_BUNDLE_BYTES } from "../platform/api-limits.js";
import { MAX_BUNDLE_FILES } from "../skill/bundle/select.js";
import { readFileTexts } from "../skill/texts.js";
import { type ScannedFile, scanFiles } from "./secret-scan.js";

export interface FileViolation {
  rule: "bundle-size" | "secret" | "secret-file";
  /** The offending file; for a size limit, the largest file. */
  path: string;
  message: string;
  help: string;
  position?: Position;
}

/**
 * Applies a skill's size limits and secret checks to `files`, and returns the errors.
 * If a size limit is exceeded, no file is read.
 */
export function findFileViolations(files: readonly ScannedFile[]): FileViolation[] {
  const sizeViolation = findSizeViolation(files);
  if (sizeViolation) return [sizeViolation];
  const texts = readFileTexts(files);
  for (const error of texts.readErrors.values()) throw error;
  return scanFiles(files, texts).flatMap(({ rule, path, message, help, isUncertain, file, span }) =>
    isUncertain || rule === "file-unparsed"
      ? []
      : { rule, path, message, help, position: span && file?.lines.getPosition(span.start) },
  );
}

export function findSizeViolation(files: readonly Pick<ScannedFile, "path" | "size">[]): FileViolation | undefined {
  const totalBytes = sum(files.map(({ size }) => size));
  if (totalBytes <= MAX_BUNDLE_BYTES && files.length <= MAX_BUNDLE_FILES) return undefined;
  const { path, size } = files.reduce((largest, file) => (file.size > largest.size ? file : largest));
  const message =
    totalBytes > MAX_BUNDLE_BYTES
      ? `the bundle is ${formatBytes(totalBytes)}, over the API's ${formatBytes(MAX_BUNDLE_BYTES)}; the largest file is ${path} (${formatBytes(size)})`
      : `the bundle has ${formatNumber(files.length)} files, over the limit of ${formatNumber(MAX_BUNDLE_FILES)}`;
  return { rule: "bundle-size", path, message, help: "add unneeded files to .skillignore" };
}
