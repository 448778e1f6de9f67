// The API's result blocks have no field for a dependency that is missing from the sandbox, so the notice is the last line of stderr.

const NOTICE_PREFIX = "[skillkit local target] ";

export function appendMissingDependencyNotice(stderr: string, notice: string | undefined): string {
  return notice === undefined ? stderr : `${stderr}\n${NOTICE_PREFIX}${notice}`;
}

export function parseMissingDependencyNotice(output: string): string | undefined {
  const lastLine = output.slice(output.lastIndexOf("\n") + 1);
  return lastLine.startsWith(NOTICE_PREFIX) ? lastLine.slice(NOTICE_PREFIX.length) : undefined;
}
