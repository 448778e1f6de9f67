#!/usr/bin/env python3
"""Groups the entries of log files into patterns, and prints each with its count, its times and one sample."""

import argparse
import re
import sys
import zlib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from entries import LEVELS, Entry, read_entries

# An HTTP status stays: a 404 and a 503 are different events.
VARIABLE = re.compile(
    r'(?P<status>(?:HTTP(?:/[\d.]+"?)? |status[ =:]+)[1-5]\d\d\b)'
    r"|\b[\w.+-]{1,64}@[\w.-]+|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b(?:0x|(?=[a-f]*\d))[0-9a-f]{6,}\b"
    r"|\d+(?:[.:]\d+)*",
    re.I,
)
LONGEST_LINE = 300
MOST_DETAILS = 12


@dataclass
class Pattern:
    first: Entry
    last: Entry
    count: int = 0


def main():
    options = parse_options()
    lowest = 0 if options.level == "all" else LEVELS.index(options.level)
    levels, patterns = Counter(), {}
    for path in options.files:
        try:
            for entry in read_entries(path):
                levels[entry.level] += 1
                if LEVELS.index(entry.level) >= lowest:
                    pattern = patterns.setdefault((entry.level, shape_of(entry)), Pattern(entry, entry))
                    pattern.last = entry
                    pattern.count += 1
        except (OSError, EOFError, ValueError, zlib.error) as error:
            sys.exit(f"error: cannot read {path}: {getattr(error, 'strerror', None) or error}")

    by_level = ", ".join(f"{levels[level]} {level}" for level in reversed(LEVELS) if levels[level])
    print(f"entries: {sum(levels.values())} ({by_level or 'the log is empty'})")
    print(f"patterns at level {options.level} and above: {len(patterns)}")
    ordered = list(patterns.items())
    if options.order == "count":
        ordered.sort(key=lambda item: -item[1].count)
    for (level, shape), pattern in ordered[: options.top]:
        print_pattern(level, shape, pattern)
    if len(ordered) > options.top:
        print(f"\nnot shown: {len(ordered) - options.top} more patterns; pass --top {len(ordered)}")


def shape_of(entry):
    parts = [text[:LONGEST_LINE] for text in (entry.message, entry.cause()) if text]
    return " ".join(VARIABLE.sub(lambda match: match["status"] or "#", " | ".join(parts)).split())


def print_pattern(level, shape, pattern):
    print(f"\n{pattern.count} x [{level}] {shape}")
    for name, entry in (("first", pattern.first), ("last", pattern.last)):
        print(f"  {name}: {entry.place} {entry.time}".rstrip())
    details, half = pattern.first.details, MOST_DETAILS // 2
    if len(details) > MOST_DETAILS:
        details = [*details[:half], f"({len(details) - MOST_DETAILS} more lines)", *details[-half:]]
    for line in [pattern.first.message, *details]:
        print(f"  > {line[:LONGEST_LINE]}")


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="oldest first")
    parser.add_argument("--level", choices=["all", *LEVELS[1:]], default="warning")
    parser.add_argument("--top", type=int, default=15)
    parser.add_argument("--order", choices=["count", "first"], default="count")
    return parser.parse_args()


if __name__ == "__main__":
    main()
