cases:
  - name: tells-failures-apart-by-their-exception
    run: python3 /skills/log-triage/scripts/triage.py "$INPUT_DIR/app.log"
    files: [fixtures/app.log]
    expect:
      exitCode: 0
      text:
        contains:
          - "entries: 8 (1 fatal, 4 error, 1 warning, 2 info)"
          - "3 x [error] ERROR web: request # failed | ConnectionError: # refused the connection"
          - "1 x [error] ERROR web: request # failed | KeyError: 'gift-card'"
          - "last: app.log:19 2026-05-11 09:16:44,263"
        excludes: [health check]

  - name: reads-gzipped-json-lines
    run: gzip -c "$INPUT_DIR/worker.log" > worker.log.gz && python3 /skills/log-triage/scripts/triage.py worker.log.gz
    files: [fixtures/worker.log]
    expect:
      exitCode: 0
      text:
        contains:
          - "2 x [error] job # failed: upstream gave status 503"
          - "1 x [error] job # failed: upstream gave status 404"

  - name: finds-the-cause-behind-the-noise
    prompt: Checkout started failing this morning. What went wrong? The log is app.log.
    files: [fixtures/app.log]
    expect:
      ran: [scripts/triage.py]
      text: { matches: ["[Dd]isk|[Nn]o space"] }
      judge: ["The answer names the full disk as the likely cause, and the refused connections as its result"]

  - name: a-question-about-logging
    prompt: What is the logarithm of 1000 in base 10?
    expect: { triggered: false }
