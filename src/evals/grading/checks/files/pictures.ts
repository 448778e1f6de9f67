import { formatCount } from "../../../../base/format.js";
import { listBlocks } from "../../../../documents/document.js";
import type { Verdict } from "../evidence.js";
import type { FileContent } from "../sources.js";
import { defineContentCheck, NonNegativeInteger } from "./content.js";

export const pictures = defineContentCheck({
  schema: NonNegativeInteger,
  holdsWhen: "the file has this many pictures",
  formats: ["docx", "xlsx", "pptx"],
  grade: (expected, evidence) =>
    evidence.assert(expected === 0 ? "negative" : "positive", "content", (file) => checkPictures(expected, file)),
});

function checkPictures(pictureCount: number, { name, document }: FileContent): Verdict[] {
  const actualCount = (document ? listBlocks(document) : []).filter(({ kind }) => kind === "picture").length;
  const expected = `${name} has ${formatCount(pictureCount, "picture")}`;
  return [
    {
      status: actualCount === pictureCount ? "passed" : "failed",
      expected,
      actual: `it has ${formatCount(actualCount, "picture")}`,
    },
  ];
}
