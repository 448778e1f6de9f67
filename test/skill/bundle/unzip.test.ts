import { ZipArchive } from "archiver";
import fc from "fast-check";
import { expect, test } from "vitest";
import { computeDigest } from "../../../src/skill/bundle/digest.js";
import { unzipBundle } from "../../../src/skill/bundle/unzip.js";
import { zipBundle } from "../../../src/skill/bundle/zip.js";

const createFile = (path: string, content: Buffer = Buffer.from("x")) => ({ path, content, executable: false });
const createArchive = (...files) => zipBundle({ name: "tea", files: [createFile("SKILL.md"), ...files] });
/** The zip writer sanitizes unsafe names, so they are patched into the finished archive. */
const replaceEntryName = (archive: Buffer, from: string, to: string) =>
  Buffer.from(archive.toString("latin1").replaceAll(from, to), "latin1");

test("zipping and unzipping round-trips any files", async () => {
  const path = fc.stringMatching(/^([a-cé漢 ]{1,3}\/){0,2}[a-cé漢 ]{1,4}\.x$/u);
  const entry = fc.record({
    path,
    content: fc.uint8Array().map((bytes) => Buffer.from(bytes)),
    executable: fc.boolean(),
  });
  await fc.assert(
    fc.asyncProperty(fc.uniqueArray(entry, { selector: (entry) => entry.path }), async (files) => {
      const extractedFiles = await unzipBundle(await createArchive(...files));
      expect(computeDigest(extractedFiles)).toBe(computeDigest([createFile("SKILL.md"), ...files]));
      expect(extractedFiles).toEqual(expect.arrayContaining(files.map((entry) => ({ ...entry }))));
    }),
    { numRuns: 40 },
  );
});

test.each([
  ["tea/../../x", "relative path"],
  ["/etc/abc/xy", "absolute path"],
  ["tea\\..\\..\\x", "invalid characters"],
  ["C:/tea/ab/x", "absolute path"],
  ["tea/./abc/x", "not a plain relative path"],
  ["tea/first/a", "twice"],
])("the entry %s is rejected", async (name, message) => {
  const archive = replaceEntryName(
    await createArchive(createFile("first/a"), createFile("other/a")),
    "tea/other/a",
    name,
  );
  await expect(unzipBundle(archive)).rejects.toThrow(message);
});

test("a file that is also a directory, a zip bomb, a corrupt archive and a symlink are rejected", async () => {
  await expect(unzipBundle(await createArchive(createFile("a"), createFile("a/b")))).rejects.toThrow(
    "both a file and a directory",
  );
  await expect(unzipBundle(await createArchive(createFile("big", Buffer.alloc(61e6))))).rejects.toThrow(
    "expands to over 60.0 MB",
  );
  await expect(unzipBundle(Buffer.from("not a zip"))).rejects.toThrow("damaged");
  const symlinkArchive = new ZipArchive().symlink("tea/link", "../outside");
  const [chunks] = await Promise.all([symlinkArchive.toArray(), symlinkArchive.finalize()]);
  await expect(unzipBundle(Buffer.concat(chunks))).rejects.toThrow("symbolic link");
});

test("the __MACOSX directory is ignored", async () => {
  const archive = new ZipArchive()
    .append("x", { name: "tea/SKILL.md" })
    .append("y", { name: "__MACOSX/tea/._SKILL.md" });
  const [chunks] = await Promise.all([archive.toArray(), archive.finalize()]);
  expect((await unzipBundle(Buffer.concat(chunks))).map(({ path }) => path)).toEqual(["SKILL.md"]);
});
