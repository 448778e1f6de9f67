import { formatCount } from "../../base/format.js";
import type { FileDiff } from "../../release/inspect/diff.js";
import type { Text } from "../text.js";
import { applyStyle } from "../text.js";
import { formatCodeBlock, formatCodeSpan } from "./markdown.js";
import { formatPatch } from "./patch.js";

/** A GitHub comment is limited to 65,536 characters. */
const MAX_PATCH_CHARACTERS = 40_000;

export function formatFileDiff(file: FileDiff): Text[] {
  return file.patch === null
    ? [applyStyle("bold", `File ${file.path} ${file.change}: ${formatSizes(file)}`)]
    : formatPatch(file.patch);
}

/** Returns a formatter with a total budget of `MAX_PATCH_CHARACTERS` across all its calls. A patch that does not fit is omitted. */
export function createMarkdownDiffFormatter(): (files: readonly FileDiff[]) => string[] {
  let remainingCharacters = MAX_PATCH_CHARACTERS;
  return (files) => {
    const patches: string[] = [];
    const items = files.map((file) => {
      const { path, change, patch } = file;
      const item = `- ${change} ${formatCodeSpan(path)}`;
      if (patch === null) return `${item}: ${formatSizes(file)}`;
      if (patch.length > remainingCharacters) return `${item}: ${formatSizes(file)}, too long to show here`;
      remainingCharacters -= patch.length;
      patches.push(patch.replace(/\n?$/, "\n"));
      return item;
    });
    if (patches.length === 0) return items;
    return [
      ...items,
      "",
      "<details><summary>Patch</summary>",
      "",
      ...formatCodeBlock(patches.join(""), "diff"),
      "",
      "</details>",
    ];
  };
}

function formatSizes({ bytesBefore, bytesAfter }: FileDiff): string {
  return [bytesBefore, bytesAfter].flatMap((bytes) => (bytes === null ? [] : formatCount(bytes, "byte"))).join(" → ");
}
