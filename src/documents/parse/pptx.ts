import type { Block, Document, Section } from "../document.js";
import type { OfficePackage, OpenedPackage } from "./archive.js";
import { isPlaceholder, parseBlocks } from "./blocks.js";
import { findChild, findDescendants, getChildren, getPrefixedAttribute } from "./xml.js";

export function parsePptx({ office, root }: OpenedPackage): Omit<Document, "format"> {
  // Slide order comes from `sldIdLst`, not from the numbers in the part names.
  const slides = getChildren(findChild(root, "sldIdLst"), "sldId");
  const paths = slides.map((slide, index) => {
    const path = office.resolveRelationship(office.mainPath, getPrefixedAttribute(slide, "id"));
    if (path === undefined) throw new Error(`it is damaged: slide ${index + 1} is missing`);
    return path;
  });
  const sections = paths.flatMap((path, index): Section[] => {
    const title = `slide ${index + 1}`;
    const notes = office.findRelationships(path, "notesSlide").flatMap((part) => parseBlocks(office, part.path));
    const comments = office.findRelationships(path, "comments").flatMap((part) => {
      const commentList = office.parsePart(part.path);
      const plainComments = findDescendants(commentList, "text").map(
        ({ text }): Block => ({ kind: "paragraph", text }),
      );
      return [...plainComments, ...parseBlocks(office, part.path, commentList)];
    });
    const extraSections = [
      { title: `notes of ${title}`, blocks: notes },
      { title: `comments on ${title}`, blocks: comments },
    ];
    return [{ title, blocks: parseBlocks(office, path) }, ...extraSections.filter(({ blocks }) => blocks.length > 0)];
  });
  return { sections: [...sections, ...parseLayoutSections(office, paths)], pages: slides.length };
}

/** Text on a layout or its master, such as "Draft", is displayed on every slide that uses it. */
function parseLayoutSections(office: OfficePackage, slides: string[]): Section[] {
  const listRelatedPaths = (parts: string[], type: string) => [
    ...new Set(parts.flatMap((part) => office.findRelationships(part, type).map(({ path }) => path))),
  ];
  const layouts = listRelatedPaths(slides, "slideLayout");
  const blocks = [...layouts, ...listRelatedPaths(layouts, "slideMaster")].flatMap((path) =>
    findDescendants(office.parsePart(path), "sp")
      .filter((shape) => !isPlaceholder(shape))
      .flatMap((shape) => findDescendants(shape, "p"))
      .flatMap((paragraph) => parseBlocks(office, path, paragraph)),
  );
  return blocks.length > 0 ? [{ title: "layouts of the slides", blocks }] : [];
}
