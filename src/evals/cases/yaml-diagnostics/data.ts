import { isMap, isScalar, type Scalar, type YAMLMap } from "yaml";
import { createYamlError, formatQuoteHelp, type YamlDiagnostic } from "./diagnostic.js";
import { diagnoseText, getScalarSource } from "./text.js";

/** Matches text such as `007`, `+4930` or `.inf`, which YAML converts to a number with a different spelling. */
const NON_DECIMAL_NUMBER = /^(\+|-?0[\dxo]|-?\.(inf|nan)$)/i;

/** Diagnoses a value that is compared as data, where numbers and null keep their types. */
export function diagnoseData(node: unknown, text: string): YamlDiagnostic | undefined {
  if (isMap(node)) return diagnoseSplitValue(node, text);
  return isScalar(node) && node.type === "PLAIN" ? diagnoseScalar(node, text) : undefined;
}

function diagnoseScalar(node: Scalar, text: string): YamlDiagnostic | undefined {
  const { literal } = getScalarSource(node, text);
  if (typeof node.value === "number" && NON_DECIMAL_NUMBER.test(literal)) {
    return createYamlError(node, `has "${literal}", which YAML reads as ${node.value}`, formatQuoteHelp(literal));
  }
  const truncation = diagnoseText(node, "", text);
  return (
    truncation ??
    (literal === "" ? createYamlError(node, "has a key with no value", "add a value, or write null") : undefined)
  );
}

/** In a flow map, a comma ends the value, and the remainder becomes a key with no value. */
function diagnoseSplitValue({ items }: YAMLMap, text: string): YamlDiagnostic | undefined {
  const index = items.findIndex(({ value }) => value === null);
  const [left, right] = [items[index - 1]?.value, items[index]?.key];
  if (!isScalar(right)) return undefined;
  if (!isScalar(left))
    return createYamlError(right, "has a key with no value", 'put ": " between the key and its value');
  const fullText = text.slice(left.range?.[0], right.range?.[1]);
  const numberHelp = /^-?[\d,.]+$/.test(fullText) ? "write the number with no commas, or " : "";
  return createYamlError(left, "has a value that YAML splits at its comma", numberHelp + formatQuoteHelp(fullText));
}
