"""Finds the table in a CSV file, among the titles, blank rows, totals and footnotes that surround it."""

import csv
import io
import re
import unicodedata
from collections import Counter, namedtuple

Row = namedtuple("Row", "line cells")
Table = namedtuple("Table", "names rows notes")

DELIMITERS = ",;\t|"
TOTAL = re.compile(r"((grand|sub)[ -]?)?(totals?|totaal|totale|sum|summe|gesamt|合計) ?:?|.+ (sub)?total", re.I)
LOOKS_LIKE_DATA = re.compile(r"(?!(19|20)\d\d(-\d\d)?$)[-+($€£]*\d[\d\s.,/:%)€-]*")


class DataError(Exception):
    """The file cannot be read with certainty. The message says what settles it."""


def read_table(options):
    rows = split_rows(read_text(options.file, options.encoding), options.delimiter)
    if not rows:
        raise DataError("the file is empty")
    header, above, below = split_at_header(rows, options.header_line)
    notes = [f"Left out line {row.line}, above the column names: {shown(row)}" for row in above]
    data = drop_asides(header, below, options.keep_totals, notes)
    if not data:
        raise DataError("the file has column names but no rows")

    check_widths(header, data)
    short = [row.line for row in data if len(row.cells) < extent(header)]
    if short:
        notes.append(f"Short rows, whose last values count as missing: {len(short)}, first on line {short[0]}")

    used = [index for index in range(len(header.cells)) if any(cell_at(row, index) for row in [header, *data])]
    names = unique_names([header.cells[index] or f"Column {index + 1}" for index in used])
    return Table(names, [Row(row.line, [cell_at(row, index) for index in used]) for row in data], notes)


def read_text(file, encoding):
    try:
        text = file.read_text(encoding=encoding)
    except OSError as error:
        raise DataError(f"cannot read {file}: {error.strerror}") from None
    except LookupError:
        raise DataError(f"there is no encoding called {encoding}") from None
    except UnicodeError:
        text = None
    if text is None or "\0" in text:
        raise DataError(
            f"{file.name} is not {encoding} text. Pass --encoding: Excel on Windows saves CSV as cp1252, "
            'and "Unicode Text" as utf-16. A workbook must be saved as CSV first'
        )
    return unicodedata.normalize("NFC", text.removeprefix("\ufeff"))


def split_rows(text, delimiter):
    declared = re.match(r'"?sep=(.)"?\n', text)
    if declared:
        text = text[declared.end() - 1 :]
    delimiter = delimiter or (declared and declared[1]) or max(DELIMITERS, key=lambda mark: regularity(text, mark))
    return parse(text, delimiter)


def regularity(text, delimiter):
    """The right separator gives the most rows one width. Commas lose a tie, since decimals hold them too."""
    sample = csv.reader(io.StringIO(text[:100_000]), delimiter=delimiter, skipinitialspace=True)
    widths = Counter(len(cells) for cells in sample if len(cells) > 1)
    width, rows = max(widths.items(), key=lambda item: item[1], default=(0, 0))
    return rows, width, (delimiter != ",") == (rows > 0)


def parse(text, delimiter):
    # Padding after a closing quote is harmless, but the strict reader, which catches unclosed quotes, rejects it.
    unpadded = re.sub(rf'" +(?={re.escape(delimiter)}|$)', '"', text, flags=re.M)
    reader = csv.reader(io.StringIO(unpadded), delimiter=delimiter, skipinitialspace=True, strict=True)
    rows, line = [], 1
    try:
        for cells in reader:
            rows.append(Row(line, [" ".join(cell.split()) for cell in cells]))
            line = reader.line_num + 1
    except csv.Error as error:
        raise DataError(f"line {line} has a stray or unclosed quotation mark ({error})") from None
    return [row for row in rows if any(row.cells)]


def split_at_header(rows, header_line):
    if header_line == 0:
        return Row(0, [f"Column {index + 1}" for index in range(max(map(extent, rows)))]), [], rows
    usual_extent = max(Counter(map(extent, rows)).items(), key=lambda item: item[::-1])[0]
    for index, row in enumerate(rows):
        if row.line == header_line:
            return row, rows[:index], rows[index + 1 :]
        if header_line is None and extent(row) >= usual_extent and not row.cells[0].startswith("# "):
            if any(LOOKS_LIKE_DATA.fullmatch(cell) for cell in row.cells):
                raise DataError(
                    f"line {row.line} looks like data, not column names: {shown(row)}. "
                    "Pass --header-line with the line of the names, or 0 if there are none"
                )
            return row, rows[:index], rows[index + 1 :]
    raise DataError("there is no row of column names there. Pass --header-line with its line, or 0 if there is none")


def drop_asides(header, rows, keep_totals, notes):
    last_full = max((row.line for row in rows if extent(row) > 1), default=0)
    data = []
    for row in rows:
        words = [cell for cell in row.cells if re.search(r"[^\W\d]", cell) and not re.search(r"\d", cell)]
        is_lone_cell = extent(row) == 1 and (extent(header) > 2 or len(row.cells) < extent(header))
        if row.cells == header.cells:
            aside = "the column names again"
        elif not keep_totals and len(words) == 1 and TOTAL.fullmatch(words[0]) and first_cell(row) == words[0]:
            aside = "a total"
        elif is_lone_cell and (row.cells[0].startswith("#") or row.line > last_full > 0):
            aside = "a remark"
        else:
            data.append(row)
            continue
        notes.append(f"Left out line {row.line}, as {aside}: {shown(row)}")
    return data


def check_widths(header, rows):
    """A value that holds an unquoted separator shifts the rest of its row. Some exports end every row with one."""
    padded = all(len(row.cells) > len(header.cells) for row in rows)
    for row in rows:
        width = extent(row) if padded else len(row.cells)
        if width > len(header.cells):
            raise DataError(
                f"line {row.line} has {width} values, but there are {len(header.cells)} column names. "
                "Quote any value that holds the separator, or pass --delimiter or --header-line"
            )


def unique_names(names):
    seen = Counter()
    unique = []
    for name in names:
        seen[name.casefold()] += 1
        unique.append(name if seen[name.casefold()] == 1 else f"{name} ({seen[name.casefold()]})")
    return unique


def extent(row):
    return max(index + 1 for index, cell in enumerate(row.cells) if cell)


def first_cell(row):
    return next(filter(None, row.cells))


def cell_at(row, index):
    return row.cells[index] if index < len(row.cells) else ""


def shown(row):
    return " / ".join(filter(None, row.cells))[:100]
