cases:
  # A script case runs a command in the local container: no model, no key, no cost.
  - name: finds-the-long-sentence
    run: python3 /skills/{{name}}/scripts/measure.py "$INPUT_DIR/draft.txt"
    files: [fixtures/draft.txt]
    expect:
      exitCode: 0
      text:
        contains: ["words: 41", "sentences: 3", "long sentences: 1", "32 words: Due to the fact"]

  # A prompt case needs a model. Write it as a user would, without naming the skill.
  - name: reviews-a-draft
    prompt: Review draft.txt for readability, and tell me exactly how many words it has.
    files: [fixtures/draft.txt]
    expect:
      triggered: true
      ran: [scripts/measure.py]
      text: { contains: ["41"] }

  - name: unrelated-question
    prompt: What is the capital of Peru?
    expect: { triggered: false }
