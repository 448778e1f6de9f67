import { isNode } from "yaml";

/** Valid YAML that is parsed differently from what its author probably intended. */
export interface YamlDiagnostic {
  offset: number;
  /** A predicate that follows the file name, such as "has a key with no value". */
  message: string;
  help: string;
  /** The syntax may be intentional, so the file loads as parsed, with a warning. */
  isWarning?: boolean;
}

/** The checks whose value is a list of search strings or patterns. */
export const TEXT_CHECKS = new Set(["contains", "excludes", "matches"]);

export function createYamlError(node: unknown, message: string, help: string): YamlDiagnostic {
  return { offset: (isNode(node) && node.range?.[0]) || 0, message, help };
}

export function createYamlWarning(node: unknown, message: string, help: string): YamlDiagnostic {
  return { ...createYamlError(node, message, help), isWarning: true };
}

/** Suggests putting `text` in single quotes, inside which only `'` is special to YAML. */
export function formatQuoteHelp(text: string): string {
  return `put it in quotes: '${text.replaceAll("'", "''")}'`;
}
