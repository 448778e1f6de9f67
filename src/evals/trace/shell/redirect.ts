import type { HereDoc, Redirect, Redirection } from "unbash";
import type { Stream } from "../trace.js";
import { resolvePath, toMessagePattern, UNKNOWN } from "../unknown.js";
import { expandText } from "./expand.js";
import { DISCARDED, type Shell } from "./state.js";

export type Streams = Pick<Shell, "stdin" | "stdout" | "stderr">;

/** Returns the streams after `redirections`. Returns undefined if one fails, in which case the command does not run. */
export function applyRedirections(redirections: readonly Redirection[], shell: Shell): Streams | undefined {
  const streams = { stdin: shell.stdin, stdout: shell.stdout, stderr: shell.stderr };
  for (const redirection of redirections) {
    if (redirection.type === "HereDoc") streams.stdin = { text: expandHereDoc(redirection, shell) };
    else if (redirection.type === "HereString")
      streams.stdin = { text: `${redirection.target ? expandText(redirection.target, shell) : ""}\n` };
    else if (!openRedirect(redirection, streams, shell)) return undefined;
  }
  return streams;
}

/** Creates a stream that writes to the container file at `path`. */
export function createFileStream(path: string, isAppended: boolean, { trace: { disk } }: Shell): Stream {
  disk.write(path, isAppended ? disk.read(path) : "");
  return { isVisible: false, write: (text) => disk.write(path, disk.read(path) + text) };
}

function expandHereDoc({ body, delimiter, operator }: HereDoc, shell: Shell): string {
  const text = body.parts && !delimiter?.quoted ? expandText(body.parts, shell) : body.text;
  return operator === "<<-" ? text.replace(/^\t+/gm, "") : text;
}

function openRedirect({ operator, descriptor, target }: Redirect, streams: Streams, shell: Shell): boolean {
  const { trace } = shell;
  const name = target ? expandText(target, shell) : UNKNOWN;
  const path = resolvePath(shell.cwd, name);
  const fileDescriptor = descriptor && (descriptor.type === "FileDescriptor" ? descriptor.value : -1);
  const didOpenFail = () =>
    trace.didFailWith(new RegExp(`(?:sh|line \\d+|: \\d+): (?!cd: ).*${toMessagePattern(name)}: `), streams.stderr);

  if (operator.startsWith("<")) {
    const entry = path.startsWith("/dev/") || operator === "<&" ? "file" : trace.disk.getEntryKind(path);
    if (entry === "missing" || (entry === undefined && didOpenFail())) return false;
    if (trace.disk.mounts.contains(path)) trace.read.add(path);
    if (!fileDescriptor) streams.stdin = { text: path === "/dev/null" ? "" : trace.disk.read(path) };
    return true;
  }

  const isDescriptor = operator === ">&" && /^(\d+|-)$/.test(name);
  let stream = DISCARDED;
  if (path === "/dev/stdout" || (isDescriptor && name === "1")) stream = streams.stdout;
  else if (path === "/dev/stderr" || (isDescriptor && name === "2")) stream = streams.stderr;
  else if (!isDescriptor && path !== "/dev/null") {
    if (!trace.disk.canWrite(path) && didOpenFail()) return false;
    stream = createFileStream(path, operator.endsWith(">>"), shell);
  }
  const redirectsBothStreams = operator.startsWith("&") || (operator === ">&" && !isDescriptor);
  if (redirectsBothStreams || (fileDescriptor ?? 1) === 1) streams.stdout = stream;
  if (redirectsBothStreams || fileDescriptor === 2) streams.stderr = stream;
  return true;
}
