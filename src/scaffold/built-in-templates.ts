/** The descriptions of the built-in templates, by name. */
export const TEMPLATES: Record<string, string> = {
  script: "a procedure that a script backs",
  instructions: "guidance only, with no script",
  reference: "reference material that loads on demand",
  document: "a document with an output template",
  spreadsheet: "a workbook, a chart and a Word report from a spreadsheet",
};

export const DEFAULT_TEMPLATE = "script";
