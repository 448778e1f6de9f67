"""Reads sales from a workbook as people keep one: under a title, with empty rows, or with a total at the end."""

import contextlib
import datetime
import re
import unicodedata
import zipfile
from collections import namedtuple
from decimal import Decimal

import openpyxl
from openpyxl.utils.exceptions import InvalidFileException

COLUMNS = ("date", "region", "amount")
# For dates that are typed as text. 01/02/2026 is not among them, since it can be read in two ways.
DATE_FORMS = ("%Y-%m-%d", "%Y/%m/%d", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S", "%d %b %Y", "%d %B %Y", "%B %d, %Y")
Sale = namedtuple("Sale", COLUMNS)


class InputError(Exception):
    """A fault in the user's file, worded for the user."""


def read_sales(path, sheet_name=None):
    try:
        values, formulas = (openpyxl.load_workbook(path, data_only=only) for only in (True, False))
    except (InvalidFileException, zipfile.BadZipFile, KeyError):
        raise InputError("it is not an .xlsx workbook") from None
    sheet, header_row, positions = find_table(values, sheet_name)
    sales, spellings = [], {}
    for row in sheet.iter_rows(min_row=header_row + 1):
        date, region, amount = cells = [row[position] for position in positions]
        labels = [label_of(cell) for cell in cells]
        is_total = any(re.fullmatch(r"(grand |sub-?)?totals?", label) for label in labels)
        if is_total or labels == list(COLUMNS):
            continue
        for cell in cells:
            if cell.value is None and formulas[sheet.title][cell.coordinate].data_type == "f":
                raise fault(cell, "is a formula with no saved value; open the workbook and save it again")
        if any(labels):
            sales.append(Sale(date_of(date), region_of(region, spellings), amount_of(amount)))
    if not sales:
        raise InputError(f"the sheet {sheet.title} has no sales under its header")
    return sales


def find_table(book, sheet_name):
    if sheet_name is not None and sheet_name not in book.sheetnames:
        raise InputError(f"it has no sheet {sheet_name}, only {', '.join(book.sheetnames)}")
    sheets = [sheet for sheet in book.worksheets if sheet_name in (None, sheet.title)]
    tables = [(sheet, *header) for sheet in sheets if (header := find_header(sheet))]
    if not tables:
        raise InputError("no sheet has a row with the headings Date, Region and Amount")
    if len(tables) > 1:
        names = ", ".join(sheet.title for sheet, *_ in tables)
        raise InputError(f"several sheets hold sales ({names}); choose one with --sheet")
    return tables[0]


def find_header(sheet):
    for row in sheet.iter_rows():
        headings = [label_of(cell) for cell in row]
        if all(name in headings for name in COLUMNS):
            for name in COLUMNS:
                if headings.count(name) > 1:
                    raise InputError(f"the sheet {sheet.title} has two columns headed {name.title()}")
            return row[0].row, [headings.index(name) for name in COLUMNS]
    return None


def text_of(cell):
    return "" if cell.value is None else " ".join(str(cell.value).split())


def label_of(cell):
    """For comparing names, which are typed in any case and width."""
    return unicodedata.normalize("NFKC", text_of(cell)).casefold().rstrip(".:")


def date_of(cell):
    if isinstance(cell.value, datetime.datetime):
        return cell.value.date()
    if isinstance(cell.value, datetime.date):
        return cell.value
    for form in DATE_FORMS:
        with contextlib.suppress(ValueError):
            return datetime.datetime.strptime(text_of(cell), form).date()
    raise unexpected(cell, "a date, such as 2026-03-31")


def region_of(cell, spellings):
    """North, NORTH and "North." are one region, which keeps its first spelling."""
    if not text_of(cell) or cell.data_type == "e":
        raise unexpected(cell, "a region")
    return spellings.setdefault(label_of(cell), text_of(cell))


def amount_of(cell):
    # As text, 1.234 is a thousand times more in some countries than in others.
    is_plain_text = re.fullmatch(r"-?\d+(\.\d\d?)?", text_of(cell))
    if is_plain_text or (cell.data_type == "n" and cell.value is not None):
        return Decimal(text_of(cell))
    raise unexpected(cell, "a number, such as 1200.50")


def unexpected(cell, wanted):
    held = f'holds "{text_of(cell)}"' if text_of(cell) else "is empty"
    return fault(cell, f"{held}, and should be {wanted}")


def fault(cell, problem):
    return InputError(f"{cell.parent.title}!{cell.coordinate} {problem}")
