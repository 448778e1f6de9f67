import { select, text } from "@clack/prompts";
import type { AnswerCheck, NewSkillQuestions } from "../operations/new.js";
import { DEFAULT_TEMPLATE, TEMPLATES } from "../scaffold/built-in-templates.js";
import { waitForAnswer } from "./prompt-answer.js";
import { renderText } from "./text.js";

export const questions: NewSkillQuestions = {
  askName: (suggestion, check) => askText("What is the skill called?", suggestion, check),
  askDescription: (suggestion, check) => askText("What does it do, and when should Claude use it?", suggestion, check),
  askTemplate() {
    const options = Object.entries(TEMPLATES).map(([value, purpose]) => ({ value, label: `${value}: ${purpose}` }));
    const message = "What kind of skill is it?";
    return waitForAnswer(select({ message, options, initialValue: DEFAULT_TEMPLATE, output: process.stderr }));
  },
};

/** Empty input accepts `suggestion`, which is sanitized before it is displayed. */
async function askText(message: string, suggestion: string | undefined, checkAnswer: AnswerCheck): Promise<string> {
  const sanitizedSuggestion = suggestion && renderText(suggestion, false);
  const resolveAnswer = (input = "") =>
    input === "" || input === sanitizedSuggestion ? (suggestion ?? "") : input.trim();
  const validate = (input?: string) => {
    const error = checkAnswer(resolveAnswer(input));
    return error && renderText([error.message, error.help ? `; ${error.help}` : ""], false);
  };
  const question = {
    message,
    placeholder: sanitizedSuggestion,
    defaultValue: sanitizedSuggestion,
    validate,
    output: process.stderr,
  };
  return resolveAnswer(await waitForAnswer(text(question)));
}
