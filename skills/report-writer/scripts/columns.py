"""Decides what each column holds. Where the file allows two readings that differ, it stops rather than guess."""

import re
import unicodedata
from collections import Counter, namedtuple

from table import DataError
from values import date_readings, number_readings, unit_of

# `values` has one entry a row, and None where the value is missing.
Column = namedtuple("Column", "name kind values unit")

MISSING = {"", "-", "–", "—", "n/a", "#n/a", "na", "nan", "null", "none"}
LABEL_NAME = re.compile(
    r"(^|[\W_])(id|no\.?|nr\.?|number|#|code|zip|postcode|phone|sku|date)$|^(year|month|week)$", re.I
)
CAMEL_CASE_ID = re.compile(r"[a-z]I[dD]$")


def read_columns(table, options):
    missing = MISSING | {word.casefold() for word in options.missing}
    as_text = {find_column(table.names, name) for name in options.text}
    as_number = {find_column(table.names, name) for name in options.number}
    columns = []
    for index, name in enumerate(table.names):
        written = {row.line: row.cells[index] for row in table.rows if row.cells[index]}
        cells = {line: cell for line, cell in written.items() if cell.casefold() not in missing}
        kind = "text" if index in as_text else "number" if index in as_number else kind_of(name, cells)
        unit = ""
        if kind == "number":
            unit = shared_unit(name, cells)
            values = settle(name, cells, number_readings, options.decimal, "--decimal", "a number")
        elif kind == "date":
            values = settle(name, cells, date_readings, options.dates, "--dates", "a date")
        else:
            # "None" and "NA" are real answers and places.
            values = one_spelling(name, written, table.notes)
        columns.append(Column(name, kind, [values.get(row.line) for row in table.rows], unit))
    return columns


def one_spelling(name, cells, notes):
    """Labels that differ only in case, width or a final full stop are one label, spelt in its commonest way."""
    usual, spelling = {}, {}
    for cell, _ in Counter(cells.values()).most_common():
        spelling[cell] = usual.setdefault(folded(cell), cell)
        if spelling[cell] != cell:
            notes.append(f'In {name}, "{cell}" counts as "{spelling[cell]}"')
    return {line: spelling[cell] for line, cell in cells.items()}


def folded(label):
    return unicodedata.normalize("NFKC", label).casefold().strip().removesuffix(".")


def find_column(names, wanted):
    for index, name in enumerate(names):
        if folded(name) == folded(wanted):
            return index
    raise DataError(f'there is no column "{wanted}". The columns are: {", ".join(names)}')


def kind_of(name, cells):
    distinct = set(cells.values())

    def mostly(readings):
        readable = set(filter(readings, distinct))
        return bool(readable) and 2 * sum(cell in readable for cell in cells.values()) >= len(cells)

    if mostly(date_readings):
        return "date"
    is_label = LABEL_NAME.search(name) or CAMEL_CASE_ID.search(name) or any(re.match(r"0\d", cell) for cell in distinct)
    return "number" if not is_label and mostly(number_readings) else "text"


def shared_unit(name, cells):
    units = {unit_of(cell) for cell in cells.values()}
    # A bare 0.5 among percentages could be half a percent or a half.
    if len(units - {""}) > 1 or units == {"", "%"}:
        mixed = " and ".join(sorted(unit or "plain numbers" for unit in units))
        raise DataError(f'column "{name}" mixes {mixed}, so it has no total. Convert them, or pass --text "{name}"')
    return max(units, default="")


def settle(name, cells, readings_of, chosen, option, noun):
    """The column's values by line, under the one convention that all of its cells allow."""
    readings = {cell: readings_of(cell) for cell in set(cells.values())}
    allowed, decided_by = {chosen} if chosen else None, f"{option} {chosen}"
    for line, cell in cells.items():
        place = f'line {line}, column "{name}": "{cell}"'
        if not readings[cell]:
            raise DataError(f'{place} is not {noun}. Pass --missing "{cell}" to leave it out, or --text "{name}"')
        fitting = set(readings[cell]) if allowed is None else allowed & set(readings[cell])
        if not fitting:
            raise DataError(f'{place} is not written the way that {decided_by} is. Correct it, or pass --text "{name}"')
        if fitting != allowed:
            allowed, decided_by = fitting, f'"{cell}" on line {line}'

    for line, cell in cells.items():
        if len({readings[cell][way] for way in allowed}) > 1:
            choices = " or ".join(f"{readings[cell][way]} ({option} {way})" for way in sorted(allowed))
            raise DataError(f'line {line}, column "{name}": "{cell}" could be {choices}. Pass the one that is meant')
    return {line: readings[cell][min(allowed)] for line, cell in cells.items()}
