cases:
  # The example's tables are padded into columns, which tr undoes.
  - name: the-example-is-what-the-script-writes
    run: |
      python3 /skills/report-writer/scripts/report.py "$INPUT_DIR/sales.csv" --title "March sales" \
        --finding "North brought in 1,450.25 of the 2,550.75 in revenue." \
        --finding "The largest order, at 1,200.10, is nearly four times the median of 310.25." \
        --out "$OUTPUT_DIR/report.md" > /dev/null &&
        diff <(tr -s ' -' < "$OUTPUT_DIR/report.md") <(tr -s ' -' < /skills/report-writer/examples/march-sales.md)
    files: [fixtures/sales.csv]
    expect:
      exitCode: 0
      files:
        report.md:
          contains:
            [
              "| Revenue | 6 | 2,550.75 | 425.13 | 310.25 | 100.30 | 1,200.10 |",
              "| North | 3 | 50.0% | 38 | 1,450.25 |",
            ]

  - name: reads-a-german-export-with-a-title-and-a-total
    run: python3 /skills/report-writer/scripts/report.py "$INPUT_DIR/german-excel.csv"
    files: [fixtures/german-excel.csv]
    expect:
      exitCode: 0
      text:
        contains:
          - "| Betrag (€) | 3 | 1,234.60 |"
          - "| Köln | 2 | 66.7% | 1,234.70 |"
          - "| 2026-03 | 2 | 66.7% | 0.10 |"
          - "Left out line 7, as a total"

  - name: refuses-to-guess-at-a-number
    run: python3 /skills/report-writer/scripts/report.py "$INPUT_DIR/ambiguous.csv" 2>&1
    files: [fixtures/ambiguous.csv]
    expect:
      exitCode: 1
      text:
        { contains: ['line 2, column "Amount": "1,250" could be 1.250 (--decimal comma) or 1250 (--decimal point)'] }

  - name: march-report
    prompt: Write the March report from sales.csv and save it as report.md
    files: [fixtures/sales.csv]
    expect:
      ran: [scripts/report.py]
      files:
        report.md: { contains: ["## Summary", "## Findings", "2,550.75"] }

  - name: uses-what-the-user-says-of-the-numbers
    prompt: Summarize the costs in ambiguous.csv as a report. The amounts are whole US dollars, so the rent is over a thousand.
    files: [fixtures/ambiguous.csv]
    expect:
      ran: [scripts/report.py]
      text: { matches: ["4,?750"] }

  - name: a-report-with-no-data
    prompt: Write a two-sentence book report on Treasure Island.
    expect: { triggered: false }
