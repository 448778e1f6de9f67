import type { Document } from "../../../documents/document.js";
import type { SkillUse } from "../../trace/skill-use.js";
import type { ToolStep } from "../../trace/steps.js";
import type { StatementVerdict } from "../judge/judgement.js";
import type { CheckResult, Evidence } from "./evidence.js";
import type { GraderRun } from "./graded-check.js";

// The sources that assertions can read, by polarity. run-evidence.ts and files/evidence.ts collect them.

export interface SearchableText {
  /** Names the text in messages: "the answer", or a file. */
  subject: string;
  text: string;
  /** Line breaks in `text` depend on the page width, so a fragment may match across them. */
  isWrapped?: boolean;
  /** Returns why a search of `text` for `query` is inconclusive, as when `query` is a number and formulas are uncomputed. */
  getQueryGap?(query: string): string | undefined;
}

export interface SkillUseSource {
  /** The skills whose trigger counts, normally the skill under test. */
  subjects: readonly string[];
  use: SkillUse;
  /** The run was stopped as soon as one of `subjects` triggered. */
  wasStopped: boolean;
}

export interface FileNames {
  /** The names of the returned files. */
  returned: string[];
  /** The paths in $OUTPUT_DIR that were not returned, if the container reports them. */
  notReturned: string[];
  isScript: boolean;
}

export interface JudgeSource {
  /** Oldest first. */
  rulings: readonly StatementVerdict[];
  /** The names of the output and input files that the judge was given. */
  fileNames: string[];
  /** The paths within the mounted skills, and the words of a script case's command. */
  otherPaths: string[];
  answer: string;
}

export interface RunSources {
  positive: {
    /** The final answer, or a script's complete output. */
    text: SearchableText;
    fileNames: FileNames;
    calls: ToolStep[];
    skillUse: SkillUseSource;
    /** The command of a script case, and the directory that contains its mounted skills. */
    command: { step: ToolStep | undefined; skillsDirectory: string };
  };
  negative: {
    /** Every passage of every turn, or a script's complete output. */
    text: SearchableText;
    fileNames: FileNames;
    calls: ToolStep[];
    skillUse: SkillUseSource;
    /** The same as `skillUse`, but with a gap if there is no final answer. Used by `triggered: false`. */
    skillUseInAnswer: SkillUseSource;
    /** The cost of the model's responses at the standard price, excluding the judge. Null if the price is unknown. */
    costUsd: number | null;
    /** A grader or a judge may assert that something is absent, so both count as negative. */
    graders: { graderRuns: readonly GraderRun[]; skillsDirectory: string };
    judge: JudgeSource;
  };
}

export interface FileContent {
  name: string;
  content: Buffer;
  /** The parsed `content`, if its format is known. */
  document?: Document;
}

export interface FileSources {
  positive: { text: SearchableText; content: FileContent };
  negative: {
    /** Includes hidden text, and the text of earlier turns' versions of the file. */
    text: SearchableText;
    content: FileContent;
  };
}

export type FileEvidence = Evidence<FileSources>;

/** A returned file. `errorResult` is set if its content does not match its extension, or could not be parsed. */
export type OpenedFile =
  | {
      name: string;
      evidence: FileEvidence;
      /** The result of every text check, if the file has no searchable text. */
      textErrorResult?: CheckResult;
    }
  | { errorResult: CheckResult };

export interface RunEvidence extends Pick<Evidence<RunSources>, "assert"> {
  /** Opens each returned file whose name satisfies `isMatch`. */
  openFiles(isMatch: (name: string) => boolean): Promise<OpenedFile[]>;
}
