/** The skills that Anthropic provides on the API. */
export const BUILT_IN_SKILLS = ["docx", "pdf", "pptx", "xlsx"];

/** Built-in skill versions are dates. The Skills API launched with this one. */
export const FIRST_BUILT_IN_VERSION = "20251013";
