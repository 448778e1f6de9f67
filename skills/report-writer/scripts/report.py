#!/usr/bin/env python3
"""Prints a Markdown report of a CSV file. resources/options.md explains the options."""

import argparse
import decimal
import sys
from pathlib import Path

from columns import find_column, folded, read_columns
from layout import default_groups, render
from table import DataError, read_table


def main():
    options = parse_options()
    # Far more digits than any spreadsheet writes, so that no sum is rounded.
    decimal.getcontext().prec = 400
    try:
        report = write_report(options)
        if options.out:
            options.out.write_text(report, encoding="utf-8")
    except (DataError, OSError) as error:
        sys.exit(f"error: {error}.")
    print(report, end="")


def write_report(options):
    table = read_table(options)
    columns = read_columns(table, options)
    for condition in options.where:
        columns = keep_rows(columns, condition)
    groups = [columns[find_column(table.names, name)] for name in options.group] or default_groups(columns)
    source = ", where ".join([options.file.name, *options.where])
    return render(options.title or options.file.stem, source, options.finding, columns, groups, table.notes)


def keep_rows(columns, condition):
    name, _, wanted = condition.partition("=")
    tested = columns[find_column([column.name for column in columns], name)]

    def matches(value):
        if tested.kind == "date":
            return f"{value}-".startswith(f"{wanted.strip()}-")
        return folded(str("" if value is None else value)) == folded(wanted)

    kept = [index for index, value in enumerate(tested.values) if matches(value)]
    if not kept:
        raise DataError(f"no row has {condition}")
    return [column._replace(values=[column.values[index] for index in kept]) for column in columns]


def one_character(text):
    character = text.replace("\\t", "\t")
    if len(character) != 1:
        raise argparse.ArgumentTypeError("give one character, or \\t for a tab")
    return character


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--title")
    parser.add_argument("--out", type=Path)
    parser.add_argument("--encoding", default="utf-8")
    parser.add_argument("--delimiter", type=one_character)
    parser.add_argument("--header-line", type=int)
    parser.add_argument("--decimal", choices=["point", "comma"])
    parser.add_argument("--dates", choices=["dmy", "mdy"])
    parser.add_argument("--keep-totals", action="store_true")
    for repeatable in ("--finding", "--group", "--where", "--missing", "--text", "--number"):
        parser.add_argument(repeatable, action="append", default=[])
    return parser.parse_args()


if __name__ == "__main__":
    main()
