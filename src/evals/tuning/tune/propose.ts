import { MAX_DESCRIPTION_LENGTH } from "../../../platform/api-limits.js";
import { type ModelRequestContext, requestStringLists } from "../request-lists.js";
import type { Query } from "./queries.js";

export const PROPOSED_CANDIDATE_COUNT = 5;
const DRAFT_QUERIES_PER_KIND = 20;
const MAX_BODY_LENGTH = 20_000;

const PROMPT_PREAMBLE =
  "An Agent Skill is a set of instructions that an assistant loads when the skill's description fits the user's request. " +
  "The assistant sees only the skill's name and description when it decides.";

export interface SkillOutline {
  name: string;
  description: string;
  body: string;
}

/** `misses` are the training queries that the current description got wrong. The model sees no other queries. */
export async function proposeDescriptions(
  requestContext: ModelRequestContext,
  skill: SkillOutline,
  misses: readonly Query[],
): Promise<string[]> {
  const instructions =
    `${PROMPT_PREAMBLE} You are given a skill, the requests for which it should have been loaded and was not, and those for which it ` +
    `was loaded and should not have been. Write ${PROPOSED_CANDIDATE_COUNT} new descriptions that differ from each other in approach. ` +
    "Each says what the skill does and when to use it, in the language of the present one, and promises nothing that the " +
    "instructions do not do. Describe kinds of request, and do not quote the ones that you are shown: the descriptions will be " +
    `tried on others. Each is one paragraph of under ${MAX_DESCRIPTION_LENGTH} characters, with no angle brackets.`;
  const listMissTexts = (expected: boolean) =>
    misses.filter(({ shouldTrigger }) => shouldTrigger === expected).map(({ text }) => text);
  const data = {
    skill: truncateBody(skill),
    shouldHaveLoaded: listMissTexts(true),
    shouldNotHaveLoaded: listMissTexts(false),
  };
  const { descriptions } = await requestStringLists(requestContext, { instructions, data, keys: ["descriptions"] });
  return descriptions.slice(0, PROPOSED_CANDIDATE_COUNT);
}

/** Drafts queries for the author to review. The description is omitted, because the queries would otherwise repeat its words. */
export async function proposeQueries(
  requestContext: ModelRequestContext,
  skill: SkillOutline,
  existingQueries: readonly Query[],
): Promise<Query[]> {
  const instructions =
    `${PROMPT_PREAMBLE} You are given a skill's instructions, and the test requests that it has already. Write ${DRAFT_QUERIES_PER_KIND} new ` +
    `requests that need this skill, and ${DRAFT_QUERIES_PER_KIND} near misses: requests that share its words or its subject, and need ` +
    "something else. Write them as real users type, in the language of the instructions, with concrete details and in varied " +
    "length and tone. None names the skill.";
  const { name, body } = truncateBody(skill);
  const data = { skill: { name, body }, existing: existingQueries.map(({ text }) => text) };
  const { requests, nearMisses } = await requestStringLists(requestContext, {
    instructions,
    data,
    keys: ["requests", "nearMisses"],
  });
  return [...new Set([...requests, ...nearMisses])]
    .filter((text) => !data.existing.includes(text) && requests.includes(text) !== nearMisses.includes(text))
    .map((text) => ({ text, shouldTrigger: requests.includes(text) }));
}

function truncateBody(skill: SkillOutline): SkillOutline {
  return { ...skill, body: [...skill.body.slice(0, 2 * MAX_BODY_LENGTH)].slice(0, MAX_BODY_LENGTH).join("") };
}
