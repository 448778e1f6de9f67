import * as v from "valibot";
import { defineDictionary, NonBlankString } from "../../../base/schema.js";
import { filterToolSteps, type Step, type ToolStep } from "../../trace/steps.js";
import { type CreateValidationError, EMPTY_CHECK_MESSAGE } from "./definition.js";

const FORMAT_MESSAGE = "should be a tool's name, or its name and arguments as in { lookup_order: { id: 7 } }";

/** The value of `called` and `notCalled`. */
export const ExpectedCalls = v.pipe(
  v.array(
    v.union([NonBlankString, defineDictionary(v.string(), defineDictionary(v.string(), v.unknown()))], FORMAT_MESSAGE),
  ),
  v.nonEmpty(EMPTY_CHECK_MESSAGE),
);
type ExpectedCalls = v.InferOutput<typeof ExpectedCalls>;

export interface ExpectedCall {
  name: string;
  /** The arguments that the call must include. */
  input: Record<string, unknown>;
}

export function validateCalls(calls: ExpectedCalls, createError: CreateValidationError): void {
  const index = calls.findIndex((call) => typeof call !== "string" && Object.keys(call).length !== 1);
  if (index !== -1)
    throw createError(
      [index],
      FORMAT_MESSAGE,
      "indent the arguments under the tool's name, and give each tool its own `-`",
    );
}

export function normalizeCalls(calls: ExpectedCalls): ExpectedCall[] {
  return calls.flatMap((call) =>
    typeof call === "string"
      ? { name: call, input: {} }
      : Object.entries(call).map(([name, input]) => ({ name, input })),
  );
}

export function findCallsTo(name: string, steps: readonly Step[]): ToolStep[] {
  return filterToolSteps(steps).filter(({ call }) => call?.name === name);
}

export function formatArguments({ input }: ExpectedCall): string {
  return Object.keys(input).length > 0 ? ` with ${JSON.stringify(input)}` : "";
}
