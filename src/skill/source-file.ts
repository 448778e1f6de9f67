import { detectLanguage, type Language } from "../syntax/language.js";
import { LineIndex } from "../syntax/lines.js";
import { isMarkdownPath, Markdown } from "../syntax/markdown.js";
import { Script } from "../syntax/script.js";

/** Longer Markdown and scripts are searched for secrets and hidden characters, but not parsed. */
export const MAX_PARSED_CHARACTERS = 2_000_000;

const SAMPLE_PATH =
  /(?:^|\/)(?:assets|examples?|samples?|fixtures|tests?|expected\w*)\/|(?:templates|boilerplate|starter)[\w-]*\/|template(?!s)|(?:^|\/)(?:example|sample)[_-][^/]*\.md$/i;

/** A text file of a skill, with lazily cached parse results. */
export class SourceFile {
  /** Relative to the skill directory. */
  readonly path: string;
  readonly text: string;
  readonly kind: Language | "markdown" | "data";
  /** The file is a template or a sample of the user's files, so its paths and commands do not refer to the skill. */
  readonly isSample: boolean;
  /** Undefined unless the file is Python, JavaScript or shell. */
  readonly script: Script | undefined;
  private cachedLines?: LineIndex;
  private cachedMarkdown?: Markdown;

  constructor(path: string, text: string) {
    this.path = path;
    this.text = text;
    this.isSample = SAMPLE_PATH.test(path);
    if (text.length > MAX_PARSED_CHARACTERS) this.kind = "data";
    else this.kind = isMarkdownPath(path) ? "markdown" : (detectLanguage(path, text) ?? "data");
    this.script = this.kind === "markdown" || this.kind === "data" ? undefined : new Script(text, this.kind);
  }

  get lines(): LineIndex {
    this.cachedLines ??= new LineIndex(this.text);
    return this.cachedLines;
  }

  get markdown(): Markdown {
    this.cachedMarkdown ??= new Markdown(this.text);
    return this.cachedMarkdown;
  }
}
