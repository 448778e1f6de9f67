#!/usr/bin/env bash
# Packs __PRODUCTION__'s pins onto a branch that holds nothing else, so a protected __BRANCH__ is no obstacle.
# Run it in the project's folder.
#
#   pack.sh BRANCH FLAGS...   the flags are those of `skillkit pack`
set -euo pipefail

branch=$1
shift

export GIT_COMMITTER_NAME="github-actions[bot]" GIT_COMMITTER_EMAIL="github-actions[bot]@users.noreply.github.com"
export GIT_AUTHOR_NAME=$GIT_COMMITTER_NAME GIT_AUTHOR_EMAIL=$GIT_COMMITTER_EMAIL

out=$RUNNER_TEMP/$branch
mkdir -p "$out"
repository=$(git rev-parse --absolute-git-dir)
in_out() { GIT_INDEX_FILE=$out.index git -C "$out" --git-dir="$repository" --work-tree=. "$@"; }

# With the last pack in place, skillkit can say what has changed.
last=$(git rev-parse --quiet --verify "refs/remotes/origin/$branch" || true)
if [ -n "$last" ]; then in_out read-tree --reset -u "$last"; fi
report=$(skillkit pack --env __PRODUCTION__ --out "$out" "$@" | sed '/^Commit and push/d')
report=${report//"$(realpath --relative-to=. "$out")/"/}
echo "$report"

in_out add --all --force
tree=$(in_out write-tree)
if [ -z "$last" ] || [ "$tree" != "$(git rev-parse "$last^{tree}")" ]; then
  commit=$(git commit-tree "$tree" ${last:+-p "$last"} -m "Pack the pins of __PRODUCTION__ at $(git rev-parse --short HEAD)" -m "$report")
  git push --quiet origin "$commit:refs/heads/$branch"
fi
printf '### On the branch %s\n\n    %s\n\n' "$branch" "${report//$'\n'/$'\n'    }" >>"$GITHUB_STEP_SUMMARY"
