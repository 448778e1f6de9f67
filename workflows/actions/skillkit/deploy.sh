#!/usr/bin/env bash
# A pin is live once the application ships with it. A push with a job's own token starts no workflow, but a dispatch does.
set -euo pipefail

if [ -n "$SKILLS_DEPLOY_WORKFLOW" ]; then
  gh workflow run "$SKILLS_DEPLOY_WORKFLOW" --ref __BRANCH__
else
  echo "::warning::The pins have moved, and no deploy was started. If an application uses them, set the variable SKILLS_DEPLOY_WORKFLOW to start one."
fi
