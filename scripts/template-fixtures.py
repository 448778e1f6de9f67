"""Writes the workbooks that the spreadsheet template's cases read. It needs XlsxWriter."""

from datetime import date, datetime
from pathlib import Path

import xlsxwriter

FIXTURES = Path(__file__).resolve().parent.parent / "templates/spreadsheet/evals/fixtures"
SALES = [
    (date(2026, 1, 12), "North", 700),
    (date(2026, 1, 26), "South", 500.25),
    (date(2026, 2, 9), "West", 125.5),
    (date(2026, 2, 23), "North", 500.5),
    (date(2026, 3, 16), "South", 425),
    (date(2026, 3, 30), "West", 299.5),
]

for name, rows in {"sales": SALES, "bad-amount": [SALES[0], (*SALES[1][:2], "about 500")]}.items():
    with xlsxwriter.Workbook(FIXTURES / f"{name}.xlsx", {"default_date_format": "yyyy-mm-dd"}) as book:
        # A fixed date gives the same bytes each time.
        book.set_properties({"created": datetime(2026, 4, 1)})
        sheet = book.add_worksheet("Sales")
        sheet.set_column("A:C", 14)
        for index, row in enumerate([("Date", "Region", "Amount"), *rows]):
            sheet.write_row(index, 0, row)
