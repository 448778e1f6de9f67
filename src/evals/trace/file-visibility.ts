import { isWithin, type Mounts } from "./disk.js";
import { type Detection, pickStrongest } from "./script-starts.js";
import type { TracedCall } from "./tool-calls.js";
import { canEqual } from "./unknown.js";

// Texts are compared by their letters and digits only, in chunks of a line. Line numbers, file name prefixes, wrapping,
// escapes and truncation therefore do not affect the result.
const CHUNK_LENGTH = 24;
const MIN_CHUNK_LENGTH = 12;
/** A file counts as shown once this many of its alphanumeric characters were shown, or half of them if that is fewer. */
const MIN_SHOWN_LENGTH = 80;

const FRONTMATTER = /^\s*---[ \t]*\r?\n[\s\S]*?\n---[ \t]*\r?(?:\n|$)/;

/** Detects whether a tool result showed `file` to the model. Its frontmatter is ignored, because the system prompt contains it. */
export function detectFileShown(file: string, calls: readonly TracedCall[], mounts: Mounts): Detection {
  const text = mounts.texts.get(file);
  const detect =
    text === undefined ? createFrontmatterDetector(file, mounts) : createContentDetector(file, text, mounts);
  return pickStrongest(
    calls.map((call): Detection => {
      const { step } = call;
      if (step.error !== undefined || step.kind === "tool") return { answer: "no" };
      // The editor's result reports whether it showed the entire file.
      const isFullView = step.kind === "view" && !step.isPartial && getReadCertainty(call, file) === "always";
      return isFullView ? { answer: "yes", step } : detect(call);
    }),
  );
}

function createContentDetector(file: string, text: string, mounts: Mounts): (call: TracedCall) => Detection {
  const allChunks = splitIntoChunks(text);
  // Chunks that also occur in the frontmatter are ignored: the body often repeats the description from the system prompt.
  const frontmatter = toAlphanumeric(FRONTMATTER.exec(text)?.[0] ?? "");
  const bodyChunks = allChunks.filter((chunk) => !frontmatter.includes(chunk));
  const chunks = bodyChunks.length > 0 ? bodyChunks : allChunks;
  const meetsThreshold = (shownChunks: Iterable<string>) =>
    chunks.length > 0 && sumLengths(shownChunks) >= Math.min(MIN_SHOWN_LENGTH, sumLengths(chunks) / 2);
  const accumulatedChunks = new Set<string>();
  let otherFiles: [path: string, letters: string][] | undefined;

  return (call) => {
    const { step } = call;
    const [output, input] = [toAlphanumeric(step.output), toAlphanumeric(step.input)];
    const readCertainty = getReadCertainty(call, file);
    // A very short file has no chunks, so its entire text must appear.
    const isFullyShown = readCertainty === "always" && chunks.length === 0 && step.output.includes(text.trim());
    if (isFullyShown) return { answer: "yes", step };
    const shownChunks = chunks.filter(
      (chunk) => output.includes(chunk) && (readCertainty === "always" || !input.includes(chunk)),
    );
    if (shownChunks.length === 0) return { answer: "no" };

    // A chunk that another mounted file also contains is ambiguous, unless the command is known to have read only `file`.
    otherFiles ??= [...mounts.texts]
      .filter(([path]) => path !== file)
      .map(([path, otherText]) => [path, toAlphanumeric(otherText)]);
    const otherSources = otherFiles.filter(
      ([path]) => readCertainty !== "always" || getReadCertainty(call, path) !== "never",
    );
    const uniqueChunks = shownChunks.filter((chunk) => !otherSources.some(([, letters]) => letters.includes(chunk)));
    for (const chunk of uniqueChunks) accumulatedChunks.add(chunk);
    if (meetsThreshold(accumulatedChunks) || (readCertainty === "always" && meetsThreshold(shownChunks)))
      return { answer: "yes", step };

    const isFromOtherFile =
      uniqueChunks.length === 0 && otherSources.some(([path]) => getReadCertainty(call, path) !== "never");
    if (readCertainty === "never" && (isFromOtherFile || !meetsThreshold(shownChunks))) return { answer: "no" };
    const reason = meetsThreshold(shownChunks)
      ? "another mounted file has the same lines"
      : "only a fragment of it was shown";
    return { answer: "unclear", step, reason };
  };
}

/** For a `file` whose content is unavailable: only the skill's frontmatter can identify it in the output. */
function createFrontmatterDetector(file: string, mounts: Mounts): (call: TracedCall) => Detection {
  const [skill] = mounts.splitPath(file);
  const frontmatterPattern = new RegExp(`\\bname: *["']?${skill}["']?\\s*\\n[\\s\\S]*?---[ \\t]*\\r?\\n([\\s\\S]*)`);
  return (call) => {
    const { step } = call;
    const readCertainty = getReadCertainty(call, file);
    if (readCertainty === "never" || step.output.trim() === "") return { answer: "no" };
    const [, body = ""] = frontmatterPattern.exec(step.output) ?? [];
    const isOnlyFile = call.traces.every(({ read }) => read.size === 1);
    const [skillBody = ""] = body.split(/^.*(?:---|==>)/m);
    const shownLength = sumLengths(splitIntoChunks(skillBody, false));
    if (readCertainty === "always" && shownLength >= (isOnlyFile ? MIN_CHUNK_LENGTH : MIN_SHOWN_LENGTH))
      return { answer: "yes", step };
    return {
      answer: "unclear",
      step,
      reason: "this version's files are unavailable, so the output cannot be compared with them",
    };
  };
}

/** Whether a program read `file` in all, some or none of the call's `traces`. */
function getReadCertainty({ traces }: TracedCall, file: string): "always" | "maybe" | "never" {
  if (traces.every(({ read }) => read.has(file))) return "always";
  const isPossible = traces.some(({ read }) => [...read].some((path) => canEqual(path, file) || isWithin(file, path)));
  return isPossible ? "maybe" : "never";
}

/**
 * Splits `text` into distinct chunks. Headings are omitted, so that listing each skill's title does not count as reading it.
 * If no chunk remains and `allowFallback` is set, the whole body is used, and then the whole text.
 */
function splitIntoChunks(text: string, allowFallback = true): string[] {
  const body = text.replace(FRONTMATTER, "").split("\n");
  const prose = body.filter((line) => !/^[\s\d]*#+ /.test(line));
  const candidates = allowFallback ? [prose, [body.join("")], [text]] : [prose];
  const chunks = candidates
    .map((lines) => lines.map(toAlphanumeric).flatMap(chunkLine))
    .find(({ length }) => length > 0);
  return [...new Set(chunks)];
}

function chunkLine(line: string): string[] {
  const chunks = line.match(new RegExp(`.{1,${CHUNK_LENGTH}}`, "gu")) ?? [];
  return chunks.filter(({ length }) => length >= MIN_CHUNK_LENGTH);
}

function toAlphanumeric(text: string): string {
  return text
    .replace(/\\[nrt]/g, "")
    .replace(/[^\p{L}\p{N}]+/gu, "")
    .toLowerCase();
}

function sumLengths(chunks: Iterable<string>): number {
  return [...chunks].join("").length;
}
