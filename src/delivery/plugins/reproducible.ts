import type { BundleFile } from "../../skill/bundle/bundle.js";
import { isBinary, toLfEndings } from "../../skill/bundle/digest.js";

/** The magic bytes of a script, an ELF binary and Mach-O binaries. */
const EXECUTABLE_SIGNATURES = ["#!", "\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe"];

/** Derives the file's line endings and mode from its path and content, because both vary between checkouts. */
export function toReproducible({ path, content }: BundleFile): BundleFile {
  const head = content.toString("latin1", 0, 5);
  const executable = path.endsWith(".sh") || EXECUTABLE_SIGNATURES.some((bytes) => head.startsWith(bytes));
  // A PDF may contain no NUL byte, but it has byte offsets that a conversion would break.
  if (isBinary(content) || head === "%PDF-") return { path, content, executable };
  const text = toLfEndings(content);
  return { path, content: /\.(bat|cmd)$/i.test(path) ? toCrlfEndings(text) : text, executable };
}

export function isReproducible(file: BundleFile): boolean {
  const { content, executable } = toReproducible(file);
  return executable === file.executable && content.equals(file.content);
}

/** cmd.exe can fail to find a label in a file with LF line endings. */
function toCrlfEndings(text: Buffer): Buffer {
  return Buffer.from(text.toString("latin1").replaceAll("\n", "\r\n"), "latin1");
}
