#!/usr/bin/env python3
"""Turns a workbook of sales into totals.xlsx, chart.png and report.docx."""

import argparse
import sys
from pathlib import Path

import docx
import xlsxwriter
from docx.shared import Inches
from matplotlib.figure import Figure

from sales import InputError, read_sales


def totals_by_region(sales):
    """The largest comes first."""
    totals = {}
    for sale in sales:
        totals[sale.region] = totals.get(sale.region, 0) + sale.amount
    return dict(sorted(totals.items(), key=lambda item: (-item[1], item[0])))


def write_workbook(path, sales, totals, total):
    with xlsxwriter.Workbook(path) as book:
        bold = book.add_format({"bold": True})
        money = book.add_format({"num_format": "#,##0.00"})
        day = book.add_format({"num_format": "yyyy-mm-dd"})

        sheet = book.add_worksheet("Totals")
        sheet.set_column("A:B", 14)
        sheet.write_row("A1", ["Region", "Total"], bold)
        # XlsxWriter does not calculate. Each result is stored with its formula, for previews and checks to read.
        for row, (region, amount) in enumerate(totals.items(), start=2):
            sheet.write_string(f"A{row}", region)
            sheet.write_formula(f"B{row}", f"=SUMIF(Data!B:B,A{row},Data!C:C)", money, float(amount))
        last = len(totals) + 1
        sheet.write_string(f"A{last + 1}", "All", bold)
        sheet.write_formula(f"B{last + 1}", f"=SUM(B2:B{last})", money, float(total))

        chart = book.add_chart({"type": "column"})
        chart.add_series({"categories": f"=Totals!$A$2:$A${last}", "values": f"=Totals!$B$2:$B${last}"})
        chart.set_title({"name": "Sales by region"})
        chart.set_legend({"none": True})
        sheet.insert_chart("D2", chart)

        write_data(book.add_worksheet("Data"), sales, bold, day, money)


def write_data(sheet, sales, bold, day, money):
    sheet.set_column("A:C", 14)
    sheet.write_row("A1", ["Date", "Region", "Amount"], bold)
    for row, sale in enumerate(sales, start=2):
        sheet.write_datetime(f"A{row}", sale.date, day)
        sheet.write_string(f"B{row}", sale.region)
        sheet.write_number(f"C{row}", float(sale.amount), money)


def draw_chart(path, totals):
    figure = Figure(figsize=(6, 3.5), dpi=120, layout="constrained")
    axes = figure.subplots()
    axes.bar(range(len(totals)), [float(amount) for amount in totals.values()])
    axes.set_xticks(range(len(totals)), list(totals), parse_math=False)
    axes.set_title("Sales by region")
    figure.savefig(path)


def write_report(path, summary, totals, chart):
    document = docx.Document()
    document.add_heading("Sales report", 1)
    document.add_paragraph(summary)
    table = document.add_table(0, 2, style="Light List")
    for texts in [("Region", "Total"), *((region, f"{amount:,.2f}") for region, amount in totals.items())]:
        for cell, text in zip(table.add_row().cells, texts):
            cell.text = text
    document.add_picture(str(chart), width=Inches(6))
    document.save(path)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workbook", type=Path)
    parser.add_argument("output_directory", type=Path, help="where the three files go")
    parser.add_argument("--sheet", help="the sheet to read, if several hold sales")
    args = parser.parse_args()
    try:
        sales = read_sales(args.workbook, args.sheet)
    except OSError as error:
        sys.exit(f"error: cannot read {args.workbook}: {error.strerror}")
    except InputError as error:
        sys.exit(f"error: {args.workbook.name}: {error}")

    totals = totals_by_region(sales)
    total = sum(totals.values())
    leader = next(iter(totals))
    dates = [sale.date for sale in sales]
    summary = f"Sales from {min(dates)} to {max(dates)} came to {total:,.2f}. {leader} led, with {totals[leader]:,.2f}."

    args.output_directory.mkdir(parents=True, exist_ok=True)
    write_workbook(args.output_directory / "totals.xlsx", sales, totals, total)
    draw_chart(args.output_directory / "chart.png", totals)
    write_report(args.output_directory / "report.docx", summary, totals, args.output_directory / "chart.png")
    sys.stdout.reconfigure(encoding="utf-8")
    print(summary)


if __name__ == "__main__":
    main()
