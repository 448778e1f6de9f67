import { SkillkitError } from "../../base/error.js";
import { runGit } from "../../base/git.js";
import { type GitCommandContext, runGitUnattended } from "../../base/git-remote.js";
import { redactSecrets } from "../../lint/mask.js";

export interface GitRevision {
  /** `HEAD`, or a remote's branch such as `origin/main`. */
  name: string;
  commit: string;
}

interface RemoteBranches {
  /** The commit of each branch, by name. */
  commits: Map<string, string>;
  /** The branch that the remote's HEAD names, if that is known. */
  head: string | undefined;
}

const CONVENTIONAL_REMOTES = ["origin", "upstream"];
const CONVENTIONAL_BRANCHES = ["main", "master"];
/** The branch to which the generated workflows push a released lockfile if the default branch is protected. */
const PENDING_BRANCH = "skillkit/lockfiles";
const LISTING_TIMEOUT_MS = 30_000;

/**
 * The revisions whose pins may be in use: HEAD, each relevant remote's default branch, and any unmerged commits on
 * HEAD's upstream or on `PENDING_BRANCH`. With `fetch: false`, it reads remote-tracking refs instead of the remotes.
 */
export async function findLiveRevisions(context: GitCommandContext, { fetch = true }): Promise<GitRevision[]> {
  const upstreams = await readUpstreams(context);
  const head = (await runGit(context.cwd, "rev-parse", "--verify", "--quiet", "HEAD"))?.trim();
  const revisions = head ? [{ name: "HEAD", commit: head }] : [];
  for (const remote of await selectRemotes(context, upstreams)) {
    const upstream = upstreams.find((entry) => entry.isCurrent && entry.remote === remote)?.branch;
    const otherNames = [PENDING_BRANCH, ...(upstream ? [upstream] : [])];
    const branches = fetch ? await fetchBranches(context, remote, otherNames) : await readTrackingRefs(context, remote);
    const defaultNames = selectDefaultBranches(branches);
    for (const name of new Set([...defaultNames, ...otherNames])) {
      const commit = branches.commits.get(name);
      if (commit && (defaultNames.includes(name) || !(await isMerged(context, commit, revisions))))
        revisions.push({ name: `${remote}/${name}`, commit });
    }
  }
  return revisions;
}

async function readUpstreams(context: GitCommandContext) {
  const format = "--format=%(HEAD)%00%(upstream:remotename)%00%(upstream:remoteref)";
  const lines = (await runGitUnattended(context, ["for-each-ref", format, "refs/heads"])).split("\n");
  return lines.map((line) => {
    const [marker, remote = "", ref = ""] = line.split("\0");
    return { isCurrent: marker === "*", remote, branch: ref.replace("refs/heads/", "") };
  });
}

/** Selects `CONVENTIONAL_REMOTES` and the remotes that a local branch tracks, or all remotes if there are none. */
async function selectRemotes(context: GitCommandContext, upstreams: { remote: string }[]): Promise<string[]> {
  const remotes = (await runGitUnattended(context, ["remote"])).split("\n").filter(Boolean);
  const preferred = [...CONVENTIONAL_REMOTES, ...upstreams.map(({ remote }) => remote)];
  const selected = remotes.filter((remote) => preferred.includes(remote));
  return selected.length > 0 ? selected : remotes;
}

/**
 * Returns the branch that the remote's HEAD names. In a bare repository that branch may not exist, so this falls back
 * to `CONVENTIONAL_BRANCHES`, then to all branches.
 */
function selectDefaultBranches({ commits, head }: RemoteBranches): string[] {
  if (head !== undefined && commits.has(head)) return [head];
  const conventional = CONVENTIONAL_BRANCHES.filter((name) => commits.has(name));
  return conventional.length > 0 ? conventional : [...commits.keys()];
}

/** Fetches the default branches and `otherNames` by explicit refspec, which also works in a single-branch clone. */
async function fetchBranches(
  context: GitCommandContext,
  remote: string,
  otherNames: string[],
): Promise<RemoteBranches> {
  try {
    const args = ["ls-remote", "--symref", "--", remote, "HEAD", "refs/heads/*"];
    const listing = await runGitUnattended({ ...context, timeoutMs: LISTING_TIMEOUT_MS }, args);
    const branches = {
      commits: parseRefs(listing, "refs/heads/"),
      head: /^ref: refs\/heads\/(\S+)\tHEAD$/m.exec(listing)?.[1],
    };
    const names = new Set([
      ...selectDefaultBranches(branches),
      ...otherNames.filter((name) => branches.commits.has(name)),
    ]);
    if (names.size === 0) return branches;
    const refspecs = Array.from(names, (name) => `+refs/heads/${name}:refs/remotes/${remote}/${name}`);
    await runGitUnattended(context, [
      "fetch",
      "--quiet",
      "--no-tags",
      "--no-recurse-submodules",
      "--",
      remote,
      ...refspecs,
    ]);
    const { commits } = await readTrackingRefs(context, remote);
    return { commits: new Map([...commits].filter(([name]) => names.has(name))), head: branches.head };
  } catch (cause) {
    if (!(cause instanceof SkillkitError) || cause.code !== "git-failed") throw cause;
    const reason = redactSecrets(cause.message, context.processEnv);
    throw new SkillkitError("remote-unreachable", `cannot check the pins on the git remote ${remote}: ${reason}`, {
      help: `nothing was deleted; make \`git fetch ${remote}\` work without a prompt, or pass --no-fetch to rely on the last fetch`,
    });
  }
}

async function readTrackingRefs(context: GitCommandContext, remote: string): Promise<RemoteBranches> {
  const prefix = `refs/remotes/${remote}/`;
  const listing = await runGitUnattended(context, ["for-each-ref", "--format=%(objectname)%09%(refname)", prefix]);
  const head = await runGit(context.cwd, "symbolic-ref", "--quiet", `${prefix}HEAD`);
  return { commits: parseRefs(listing, prefix), head: head?.trim().slice(prefix.length) };
}

function parseRefs(listing: string, prefix: string): Map<string, string> {
  const refs = Array.from(listing.matchAll(/^(\w+)\t(\S+)$/gm), ([, commit = "", ref = ""]) => ({ commit, ref }));
  return new Map(
    refs.flatMap(({ commit, ref }) => (ref.startsWith(prefix) ? [[ref.slice(prefix.length), commit]] : [])),
  );
}

async function isMerged({ cwd }: GitCommandContext, commit: string, revisions: GitRevision[]): Promise<boolean> {
  const excluded = revisions.map((revision) => `^${revision.commit}`);
  return (await runGit(cwd, "rev-list", "-1", commit, ...excluded)) === "";
}
