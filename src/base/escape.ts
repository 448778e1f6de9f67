/** Returns `text` as one single-quoted word for a POSIX shell. */
export function quoteShellWord(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/** `quoteShellWord`, unless `text` has no character that is special to the shell. */
export function quoteShellWordIfNeeded(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : quoteShellWord(text);
}

/** Escapes `text` so that it matches literally outside a character class. Node 20 has no `RegExp.escape`. */
export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}
