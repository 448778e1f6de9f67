import { detectLanguage } from "../../syntax/language.js";
import type { SourceFile } from "../source-file.js";
import { getBaseName, getDirectoryName } from "./paths.js";

/** Files that an interpreter or a build tool loads by convention, without a reference. */
const TOOL_MANIFEST =
  /^(?:__(?:init|main)__\.py|py\.typed|pyproject\.toml|requirements[\w-]*\.txt|package(?:-lock)?\.json|tsconfig\.json|.*\.lock|go\.(?:mod|sum))$/;

/** Above this many paths, indexing every word in one pass is faster than searching for each name. */
const WORD_INDEX_THRESHOLD = 300;

/**
 * Returns the `paths` whose file name, stem or directory occurs in `texts`. This finds files that `findMentions` misses,
 * because scripts build paths from parts, and some names do not look like paths.
 */
export function findNamedPaths(texts: readonly SourceFile[], paths: readonly string[]): string[] {
  const scripts = texts.filter(({ kind }) => kind !== "markdown" && kind !== "data");
  const containsWord = createWordSearch(texts, paths.length);
  const directoryCache = new Map<string, boolean>();
  // A script that names `directory` at the end of a string, or before a variable or a glob, can read any file in it.
  const isDirectoryNamed = (directory: string) => {
    const isFound =
      directoryCache.get(directory) ??
      scripts.some(({ text }) => containsDelimited(text, directory, /["'`/]/, /^(?:["'`]|\/["'`{$*])/));
    directoryCache.set(directory, isFound);
    return isFound;
  };

  return paths.filter((path) => {
    const name = getBaseName(path);
    const stem = name.replace(/(?<=.)\.[^.]*$/, "");
    const directories = getDirectoryName(path).split("/").filter(Boolean);
    if (TOOL_MANIFEST.test(name) && scripts.some((script) => script.path.startsWith(getDirectoryName(path))))
      return true;
    if (!detectLanguage(path) && directories.some(isDirectoryNamed)) return true;
    if (
      directories.some(
        (directory, i) =>
          containsWord(`\`${directory}\``) || (i > 0 && containsWord(directories.slice(0, i + 1).join("/"))),
      )
    )
      return true;
    // A stem without `_` or `-` can occur by chance as an ordinary word, so it counts only inside backticks.
    return containsWord(name) || containsWord(/[_-]/.test(stem) ? stem : `\`${stem}\``);
  });
}

const WORD = /`\w+`|[\w-]+(?:\.[\w-]+)*/g;

function createWordSearch(texts: readonly SourceFile[], queryCount: number): (word: string) => boolean {
  const words =
    queryCount > WORD_INDEX_THRESHOLD ? new Set(texts.flatMap(({ text }) => text.match(WORD) ?? [])) : undefined;
  const wordCache = new Map<string, boolean>();
  return (word) => {
    if (words && word.match(WORD)?.[0] === word) return words.has(word) || words.has(`\`${word}\``);
    const isFound =
      wordCache.get(word) ?? texts.some(({ text }) => containsDelimited(text, word, /^(?![\w-])/, /^(?![./]?[\w-])/));
    wordCache.set(word, isFound);
    return isFound;
  };
}

/** Whether `text` contains `word` where the previous character matches `before` and the next two match `after`. */
function containsDelimited(text: string, word: string, before: RegExp, after: RegExp): boolean {
  for (let index = text.indexOf(word); index !== -1; index = text.indexOf(word, index + 1)) {
    if (before.test(text[index - 1] ?? "") && after.test(text.slice(index + word.length, index + word.length + 2)))
      return true;
  }
  return false;
}
