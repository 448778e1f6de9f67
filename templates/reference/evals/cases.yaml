cases:
  # A script case runs a command in the local container: no model, no key, no cost.
  # Claude never reads a page that SKILL.md does not list.
  - name: every-page-is-listed
    run: |
      cd /skills/{{name}}
      for page in resources/*; do
        if grep -qF "($page)" SKILL.md; then echo "listed: $page"; else echo "missing: $page"; fi
      done
    expect:
      exitCode: 0
      text: { contains: ["listed:"], excludes: ["missing:"] }

  # A prompt case needs a model. Ask for a fact that only the pages hold.
  - name: answers-from-the-pages
    prompt: Under our API conventions, which error code do I return when a record changed since the caller read it?
    expect:
      triggered: true
      text: { contains: [version_conflict] }

  - name: unrelated-question
    prompt: What is the capital of Peru?
    expect: { triggered: false }
