import { runGit, runGitRaw } from "./git.js";

export interface TreeFile {
  /** Relative to the listed directory, with `/` separators. */
  path: string;
  kind: "file" | "executable" | "link";
  /** The git object id of the content. */
  blob: string;
  size: number;
}

const KIND_BY_MODE: Record<string, TreeFile["kind"]> = { "100644": "file", "100755": "executable", "120000": "link" };

/** Lists the files under `directory` at `commit`. Returns undefined if the repository does not have `commit`. */
export async function listTree(directory: string, commit: string): Promise<TreeFile[] | undefined> {
  const listing = await runGit(directory, "ls-tree", "-r", "-l", "-z", "--end-of-options", commit);
  return listing?.split("\0").flatMap((line) => {
    const [, mode = "", blob = "", size, path = ""] = /^(\d+) blob (\w+) +(\d+)\t(.*)$/s.exec(line) ?? [];
    const kind = KIND_BY_MODE[mode];
    return kind ? { path, kind, blob, size: Number(size) } : [];
  });
}

/** Returns the committed contents of `files`, in order, without running git filters; undefined if a blob is missing. */
export async function readBlobs(directory: string, files: readonly TreeFile[]): Promise<Buffer[] | undefined> {
  const output = await runGitRaw(directory, ["cat-file", "--batch"], files.map(({ blob }) => `${blob}\n`).join(""));
  const contents: Buffer[] = [];
  let offset = 0;
  for (const { blob, size } of files) {
    const header = `${blob} blob ${size}\n`;
    if (output?.toString("latin1", offset, offset + header.length) !== header) return undefined;
    contents.push(output.subarray(offset + header.length, offset + header.length + size));
    offset += header.length + size + "\n".length;
  }
  return contents;
}
