cases:
  # A script case runs a command in the local container: no model, no key, no cost.
  # This script needs the container's libraries, so run `skillkit sandbox setup` once.
  - name: makes-all-three-files
    run: python3 /skills/{{name}}/scripts/report.py "$INPUT_DIR/sales.xlsx" "$OUTPUT_DIR"
    files: [fixtures/sales.xlsx]
    expect:
      files:
        totals.xlsx:
          cells:
            Totals!A2: North
            Totals!B2: { value: 1200.5, formula: "=SUMIF(Data!B:B,A2,Data!C:C)" }
            Totals!B5: { value: 2550.75, formula: "=SUM(B2:B4)" }
            Data!A2: { date: 2026-01-12 }
          cellErrors: false
          charts: 1
        chart.png: { minColor: 0.1 }
        report.docx:
          contains: ["came to 2,550.75", "North led"]
          matches: ['^South\t925\.25$']
          pictures: 1

  - name: a-bad-amount-is-named
    run: python3 /skills/{{name}}/scripts/report.py "$INPUT_DIR/bad-amount.xlsx" "$OUTPUT_DIR"
    files: [fixtures/bad-amount.xlsx]
    expect:
      exitCode: 1
      text: { contains: ['Sales!C3 holds "about 500"'] }
      files: { "*": { exists: false } }

  # A prompt case needs a model. Write it as a user would, without naming the skill.
  - name: reports-on-the-quarter
    prompt: Here are our sales for the quarter, in sales.xlsx. I need the totals by region, a chart and a short Word report.
    files: [fixtures/sales.xlsx]
    expect:
      triggered: true
      ran: [scripts/report.py]
      text: { contains: ["2,550.75"] }
      files:
        totals.xlsx: { cells: { Totals!B5: 2550.75 } }
        report.docx: { contains: ["2,550.75"] }
      judge:
        - The totals in report.docx agree with the rows of sales.xlsx

  - name: unrelated-question
    prompt: What is the capital of Peru?
    expect: { triggered: false }
