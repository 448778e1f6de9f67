"""Reads a log as entries: a line, with the stack trace or other lines that continue it."""

import gzip
import json
import re
from dataclasses import dataclass, field

LEVELS = ["unknown", "debug", "info", "warning", "error", "fatal"]
ALIASES = {
    "trace": "debug",
    "notice": "info",
    "warn": "warning",
    "err": "error",
    "severe": "error",
    **dict.fromkeys(["crit", "critical", "alert", "emerg", "panic"], "fatal"),
    # As pino and bunyan number them.
    **{"10": "debug", "20": "debug", "30": "info", "40": "warning", "50": "error", "60": "fatal"},
}
NAMES = "|".join(name for name in [*LEVELS[1:], *ALIASES] if name.isalpha())
# In small letters the word must be set off, or "no error found" would be an error.
LEVEL = re.compile(rf'\b({NAMES.upper()})\b|(?i:(?:\[(?:\w+:)?|\blevel="?)({NAMES})\b|(?:^|: )\s*({NAMES}):)')
TIME = re.compile(
    r"\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z| ?[-+]\d\d:?\d\d)?"
    r"|\d\d/[A-Z][a-z]{2}/\d{4}:\d\d:\d\d:\d\d(?: [-+]\d{4})?"
    r"|(?:[A-Z][a-z]{2} +\d\d? )?\d\d:\d\d:\d\d(?:[.,]\d+)?"
)
COLOUR = re.compile(r"\x1b\[[\d;]*m")
CONTINUATION = re.compile(r"\s|Traceback \(|Caused by:|During handling|The above exception")
EXCEPTION = re.compile(r"(?:Caused by: )?[\w.$]*(?:Error|Exception)\b(?::|$)")
LONGEST_PREFIX = 120


@dataclass
class Entry:
    place: str
    level: str
    time: str
    message: str
    details: list = field(default_factory=list)

    def cause(self):
        """The last exception that its stack trace names, which is what tells two failures of one request apart."""
        return next((line for line in reversed(self.details) if EXCEPTION.match(line)), "")


def read_entries(path):
    opener = gzip.open if path.suffix == ".gz" else open
    entry = None
    with opener(path, "rt", encoding="utf-8-sig", errors="replace", newline="\n") as lines:
        # A carriage return ends a line too, but the numbers stay those that sed uses.
        for number, raw in ((number, part) for number, text in enumerate(lines, 1) for part in text.split("\r")):
            line = COLOUR.sub("", raw).rstrip()
            if "\0" in line.strip("\0"):
                raise ValueError(f"line {number} is not UTF-8 text")
            if not line:
                continue
            place = f"{path.name}:{number}"
            candidate = from_json(place, line) or from_text(place, line)
            if entry and continues(entry, candidate, line):
                entry.details.append(line)
                continue
            if entry:
                yield entry
            entry = candidate
    if entry:
        yield entry


def continues(entry, candidate, line):
    if candidate.time and candidate.level != "unknown":
        return False
    if line.startswith("Traceback (") and LEVELS.index(entry.level) < LEVELS.index("warning"):
        # A crash that no logger caught has nothing to do with the line before it.
        return False
    if CONTINUATION.match(line):
        return True
    ends_a_trace = EXCEPTION.match(line) and LEVELS.index(entry.level) >= LEVELS.index("warning")
    return bool(ends_a_trace or (entry.time and not candidate.time and candidate.level == "unknown"))


def from_json(place, line):
    try:
        fields = json.loads(line) if line.startswith("{") else None
    except ValueError:
        fields = None
    if fields is None:
        return None

    def first(*keys):
        return next((str(fields[key]) for key in keys if fields.get(key) not in (None, "")), "")

    error = fields.get("err") or fields.get("error")
    trace = first("stack", "stack_trace", "exception", "exc_info")
    if isinstance(error, dict):
        trace = trace or str(error.get("stack", ""))
        error = error.get("message")
    message = ": ".join(filter(None, [first("message", "msg", "event"), str(error or "")]))
    level = level_named(first("level", "severity", "levelname", "log.level"))
    return Entry(place, level, first("time", "timestamp", "@timestamp", "ts"), message or line, trace.splitlines())


def from_text(place, line):
    time = TIME.search(line, 0, LONGEST_PREFIX)
    message = line.replace(time[0], "", 1).replace("[]", "", 1) if time else line
    named = LEVEL.search(message, 0, LONGEST_PREFIX)
    is_crash = line.startswith(("Traceback (", "Exception in thread")) or EXCEPTION.match(line)
    level = "error" if is_crash else level_named(named[named.lastindex] if named else "")
    return Entry(place, level, time[0] if time else "", message.strip())


def level_named(name):
    name = name.lower()
    return name if name in LEVELS else ALIASES.get(name, "unknown")
