#!/usr/bin/env bash
# Serves each plugin that the lockfile records as DEPLOYED, and the PLUGIN that a person has named.
# Only a person can have a plugin deployed for the first time, or change who gets it.
set -euo pipefail

if [ "$INSTALLATION" = unchanged ]; then INSTALLATION=; fi
if [ -z "$PLUGIN" ] && [ -n "$INSTALLATION$GROUP$REPLACE" ]; then
  echo "::error::Nothing was deployed. Name the plugin that the other inputs are for."
  exit 1
fi

failed=0
deploy() { skillkit deploy --env __PRODUCTION__ --yes "$@" || failed=1; }

if [ -n "$PLUGIN" ]; then
  deploy --plugin="$PLUGIN" ${INSTALLATION:+"--installation=$INSTALLATION"} ${GROUP:+"--group=$GROUP"} ${REPLACE:+"--replace=$REPLACE"}
fi
for name in $DEPLOYED; do
  if [ "$name" != "$PLUGIN" ]; then deploy --plugin="$name"; fi
done
exit "$failed"
