// The values that a rule's `source` can have.

export const SPECIFICATION = "The Agent Skills specification";
export const API_DOCS = "Anthropic's guide to skills on the API";
export const CONTAINER_DOCS = "Anthropic's documentation of the code execution tool";
export const CLAUDE_CODE_DOCS = "Claude Code's documentation of skills";
export const UPLOAD_REPORTS =
  "User reports of uploads that claude.ai rejects; it is not known whether the API rejects them too";
export const BUNDLE_FORMAT = "How skillkit bundles a skill";
export const REAL_SKILLS = "Defects found in published skills";
export const CLAUDE_CODE_CLIENT = "Requests that Claude Code 2.1.358 sent to a scripted server";
