cases:
  - name: passes-and-packs-a-good-skill
    run: python3 /skills/skill-authoring/scripts/check_skill.py /skills/skill-authoring --zip "$OUTPUT_DIR"
    expect:
      exitCode: 0
      files:
        skill-authoring.zip: { exists: true }

  - name: names-each-fault-and-packs-nothing
    run: |
      mkdir tea && cp "$INPUT_DIR/faulty.md" tea/SKILL.md && touch tea/guide.md rates.md
      echo 'print "tea"' > tea/brew.py
      python3 /skills/skill-authoring/scripts/check_skill.py tea --zip "$OUTPUT_DIR"
    files: [fixtures/faulty.md]
    expect:
      exitCode: 1
      text:
        contains:
          - the description needs quotes
          - does not take the key "version"
          - links to GUIDE.md, which is not in the skill; guide.md is
          - links to ../rates.md, which is not in the skill
          - "brew.py: line 1 is not Python 3.11"
      files:
        tea.zip: { exists: false }

  - name: turns-a-runbook-into-a-skill
    prompt: Turn runbook.md into an Agent Skill called refund-policy, and give me the result.
    files: [fixtures/runbook.md]
    expect:
      ran: [scripts/check_skill.py]
      files:
        refund-policy.zip: { exists: true }
      judge: [The answer does not claim that skillkit was run]

  - name: a-human-skill
    prompt: Which skills should I list on a CV for a job as a baker?
    expect: { triggered: false }
