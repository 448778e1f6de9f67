import type { Document, Section } from "../document.js";
import type { OpenedPackage } from "./archive.js";
import { parseBlocks } from "./blocks.js";

export function parseDocx({ office, root }: OpenedPackage): Omit<Document, "format"> {
  const parseSections = (type: string): Section[] =>
    office
      .findRelationships(office.mainPath, type)
      .map(({ path }) => ({ title: type, blocks: parseBlocks(office, path) }))
      .filter(({ blocks }) => blocks.length > 0);
  const body = { title: "body", blocks: parseBlocks(office, office.mainPath, root) };
  const hasEmbeddedChunk = office.findRelationships(office.mainPath, "aFChunk").length > 0;
  return {
    sections: [
      ...parseSections("header"),
      body,
      ...["footer", "footnotes", "endnotes", "comments"].flatMap(parseSections),
    ],
    gap: hasEmbeddedChunk ? "part of it is embedded in another format, which is not read" : undefined,
  };
}
