import { SkillkitError } from "../base/error.js";
import { addToGroup } from "../base/groups.js";
import { MAX_DESCRIPTION_LENGTH } from "../platform/api-limits.js";
import type { SkillDirectory } from "../project/skill-directory.js";
import { isEnglish } from "./english.js";

/** The fraction of their words that two descriptions must share to count as similar. */
const SIMILARITY_THRESHOLD = 0.8;

interface Description {
  skill: SkillDirectory;
  words: Set<string>;
  /** The words of the skill's name that also occur in its description. */
  topicWords: string[];
  text: string;
}

// Persists across runs, so that `watch` tokenizes each peer's description only once.
const descriptionCache = new WeakMap<SkillDirectory, Description>();

/** The skills that a linted skill is compared against. */
export class Peers {
  readonly all: SkillDirectory[];
  private readonly byName = new Map<string, SkillDirectory[]>();
  private readonly descriptionsByWord = new Map<string, Description[]>();
  private readonly linted: readonly SkillDirectory[];

  /** If a skill is in both lists, the entry in `linted` is used, because it was read more recently. */
  constructor(linted: readonly SkillDirectory[], others: readonly SkillDirectory[]) {
    this.linted = linted;
    this.all = [...new Map([...others, ...linted].map((skill) => [skill.dir, skill])).values()];
    for (const skill of this.all) addToGroup(this.byName, skill.name, skill);
  }

  findByName(name: string): readonly SkillDirectory[] {
    return this.byName.get(name) ?? [];
  }

  /** Returns a skill with a different name whose description is nearly identical to that of `skill`. */
  findSimilarSkill(skill: SkillDirectory): SkillDirectory | undefined {
    const description = getDescription(skill);
    return this.listCandidates(description).find(
      (other) => other.skill.name !== skill.name && isSimilar(description, other),
    )?.skill;
  }

  private listCandidates({ words }: Description): Description[] {
    // If only one skill is linted, comparing it with every description is cheaper than building the word index.
    if (this.linted.length === 1) return this.all.map(getDescription);
    if (this.descriptionsByWord.size === 0) {
      for (const description of this.all.map(getDescription))
        for (const word of description.words) addToGroup(this.descriptionsByWord, word, description);
    }
    // A similar description lacks at most `maxMissing` of `words`, so among any `maxMissing + 1` words it has at least
    // one.
    // Look up the rarest `maxMissing + 1` words, because they give the fewest candidates.
    const maxMissing = words.size - Math.ceil(words.size * SIMILARITY_THRESHOLD);
    const postingLists = Array.from(words, (word) => this.descriptionsByWord.get(word) ?? []).sort(
      (a, b) => a.length - b.length,
    );
    return ([] as Description[]).concat(...postingLists.slice(0, maxMissing + 1));
  }
}

function isSimilar(a: Description, b: Description): boolean {
  // Related skills can share a description template and still differ in their topic words.
  if (a.topicWords.some((word) => !b.words.has(word)) || b.topicWords.some((word) => !a.words.has(word))) return false;
  let sharedCount = a.words.size;
  for (const word of a.words) {
    if (!b.words.has(word) && --sharedCount < a.words.size * SIMILARITY_THRESHOLD) return false;
  }
  if (sharedCount === 0 || sharedCount < (a.words.size + b.words.size - sharedCount) * SIMILARITY_THRESHOLD)
    return false;
  // `topicWords` come from skill names, which are mostly English, so they miss the topic of a non-English description.
  // Such descriptions are therefore similar only if one contains every word of the other.
  return sharedCount === Math.min(a.words.size, b.words.size) || (isEnglish(a.text) && isEnglish(b.text));
}

function getDescription(skill: SkillDirectory): Description {
  const cached = descriptionCache.get(skill);
  if (cached) return cached;
  const { description: rawDescription } = getFrontmatterData(skill);
  const text = typeof rawDescription === "string" ? rawDescription : "";
  const words = new Set(splitWords(text));
  const nameWords = splitWords(skill.name);
  // The name may concatenate words that the description separates, or the reverse.
  const joinedName = nameWords.join("");
  const topicWords = [...words].filter(
    (word) => nameWords.includes(word) || (word.length > 3 && joinedName.includes(word)),
  );
  const description = { skill, words, topicWords, text };
  descriptionCache.set(skill, description);
  return description;
}

/** Returns the skill's frontmatter fields, or an empty object if they cannot be parsed. */
export function getFrontmatterData({ source }: SkillDirectory): Record<string, unknown> {
  return source instanceof SkillkitError || source.frontmatter.kind !== "parsed" ? {} : source.frontmatter.data;
}

function splitWords(text: string): string[] {
  const prefix = text.slice(0, 2 * MAX_DESCRIPTION_LENGTH).toLowerCase();
  // Chinese and Japanese put no spaces between words, so each character counts as one.
  return prefix.match(/[a-z\d\u00c0-\u1fff\uac00-\ud7af]+|[\u3040-\u9fff]/g) ?? [];
}
