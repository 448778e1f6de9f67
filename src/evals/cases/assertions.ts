import type { UngradedAssertion } from "./case.js";
import { isNote } from "./json-keys.js";

/** The keys that may hold an assertion's statement, in order of precedence. */
const STATEMENT_KEYS = ["text", "assertion", "statement", "description"];
/** The keys that skill-creator's grader adds to an assertion. */
const VERDICT_KEYS = ["passed", "evidence"];
/**
 * Matches an assertion `type` that names an operation. The `text` of such an assertion may be a search string or a command,
 * so it must not be given to the judge as a statement.
 */
const OPERATION_TYPE =
  /contain|includ|exclud|regex|match|pattern|equal|exact|starts|ends|exist|absen|forbid|negat|(?<![a-z])not?(?![a-z])|script|command|exec|python|shell/i;
const MAX_LABEL_LENGTH = 200;

/**
 * Returns the statement for the judge, or an `UngradedAssertion` if `assertion` has no usable statement.
 * `UngradedAssertion.reason` is part of the case digest, so rewording a reason invalidates stored outcomes.
 */
export function parseAssertion(assertion: string | Record<string, unknown>): string | UngradedAssertion {
  if (typeof assertion === "string") return assertion;
  const getText = (key: string) => {
    const value = assertion[key];
    return typeof value === "string" && value.trim() !== "" ? value : undefined;
  };
  const statementKey = STATEMENT_KEYS.find(getText);
  const statement = statementKey && getText(statementKey);
  const toUngraded = (reason: string) => ({
    assertion: (statement ?? getText("name") ?? getText("id") ?? JSON.stringify(assertion)).slice(0, MAX_LABEL_LENGTH),
    reason,
  });

  const unknownKey = Object.keys(assertion).find(
    (key) => key !== statementKey && !VERDICT_KEYS.includes(key) && !isNote(key, assertion[key]),
  );
  if (unknownKey !== undefined) return toUngraded(`skillkit does not know what its "${unknownKey}" asks for`);
  const type = getText("type") ?? getText("kind") ?? "";
  if (statementKey === "text" && OPERATION_TYPE.test(type))
    return toUngraded(`skillkit does not know its type, "${type}"`);
  return statement ?? toUngraded('it has no "text" or "description"');
}
