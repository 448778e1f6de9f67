cases:
  # A script case runs a command in the local container: no model, no key, no cost.
  - name: the-example-follows-the-template
    run: cd /skills/{{name}} && python3 scripts/check_sections.py examples/minutes.md
    expect: { exitCode: 0 }

  - name: an-unfinished-document-is-caught
    run: python3 /skills/{{name}}/scripts/check_sections.py "$INPUT_DIR/unfinished.md"
    files: [fixtures/unfinished.md]
    expect:
      exitCode: 1
      text:
        contains: ["missing section: Decisions", "not filled in: [date]"]

  # A prompt case needs a model. Write it as a user would, without naming the skill.
  - name: writes-the-minutes
    prompt: Write up the minutes from notes.txt, and give them to me as minutes.md.
    files: [fixtures/notes.txt]
    expect:
      triggered: true
      ran: [scripts/check_sections.py]
      files:
        minutes.md: { contains: ["## Decisions", "## Actions", "not set"] }

  - name: unrelated-question
    prompt: What is the capital of Peru?
    expect: { triggered: false }
