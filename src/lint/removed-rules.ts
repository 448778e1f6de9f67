/** Ids of removed rules, which are still accepted in a config, a baseline and a disable comment. */
export const REMOVED_RULE_IDS: readonly string[] = ["file-git-ignored"];
