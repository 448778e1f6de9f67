cases:
  # A script case runs a command in the local container: no model, no key, no cost.
  # A model copies examples more readily than it follows rules, so this one holds the examples to the rules.
  - name: examples-follow-the-rules
    run: |
      sed -n 's/^Subject: //p' /skills/{{name}}/SKILL.md |
        awk '{ print (length($0) <= 50 && $0 ~ /^[A-Z].*[^.]$/ ? "good:" : "bad:"), $0 }'
    expect:
      exitCode: 0
      text: { contains: ["good:"], excludes: ["bad:"] }

  # A prompt case needs a model. Write it as a user would, without naming the skill.
  - name: writes-a-message
    prompt: Write a commit message. I raised the login timeout to 30 seconds, because slow phones were logged out.
    expect:
      triggered: true
      text: { contains: [timeout] }

  - name: unrelated-question
    prompt: What is the capital of Peru?
    expect: { triggered: false }
