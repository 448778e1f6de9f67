"""Computes the figures, and lays them out as Markdown."""

import re
from collections import Counter, defaultdict
from decimal import ROUND_HALF_UP, Decimal
from statistics import median

MOST_GROUPS = 20
MOST_NOTES = 20


def render(title, source, findings, columns, groups, notes):
    numbers = [column for column in columns if column.kind == "number" and present(column.values)]
    dates = next((column for column in columns if column.kind == "date" and present(column.values)), None)
    sections = [("Summary", summary(source, columns, dates))]
    if findings:
        sections.append(("Findings", [f"- {' '.join(finding.split())}" for finding in findings]))
    if numbers:
        sections.append(("Figures", figures(numbers)))

    amounts = [column for column in numbers if column.unit != "%"]
    for group in groups:
        others = [column for column in amounts if column is not group]
        sections.append((f"By {escape(group.name)}", breakdown(group.name, by_size(group.values), others)))
    months = [day and day.isoformat()[:7] for day in dates.values] if dates else []
    if len(set(present(months))) > 1:
        sections.append(("By month", breakdown("Month", sorted(rows_by(months).items()), amounts)))
    sections.append(("Notes", notes_section(columns, notes)))
    blocks = ["\n".join([f"## {name}", "", *lines]) for name, lines in sections]
    return "\n\n".join([f"# {escape(title)}", *blocks]) + "\n"


def default_groups(columns):
    for column in columns:
        distinct = len(set(present(column.values)))
        if column.kind == "text" and 2 <= distinct <= MOST_GROUPS and distinct < len(present(column.values)):
            return [column]
    return []


def summary(source, columns, dates):
    lines = [f"- Source: {escape(source)}", f"- Rows: {len(columns[0].values):,}"]
    if dates:
        lines.append(f"- Period: {min(present(dates.values))} to {max(present(dates.values))} ({escape(dates.name)})")
    return lines


def figures(numbers):
    rows = []
    for column in numbers:
        values, places = present(column.values), places_of(column)
        total = "" if column.unit == "%" else show(sum(values), places)
        middle = [show(figure, max(places, 2)) for figure in (sum(values) / len(values), median(values))]
        extremes = [show(figure, places) for figure in (min(values), max(values))]
        rows.append([label(column), f"{len(values):,}", total, *middle, *extremes])
    return grid(["Column", "Values", "Total", "Mean", "Median", "Minimum", "Maximum"], rows)


def rows_by(keys):
    rows = defaultdict(list)
    for index, key in enumerate(keys):
        rows["(blank)" if key is None else str(key)].append(index)
    return rows


def by_size(keys):
    groups = sorted(rows_by(keys).items(), key=lambda group: (-len(group[1]), group[0]))
    rest = groups[MOST_GROUPS:]
    if len(rest) < 2:
        return groups
    return [*groups[:MOST_GROUPS], (f"({len(rest):,} others)", [index for _, rows in rest for index in rows])]


def breakdown(name, groups, amounts):
    row_count = sum(len(indexes) for _, indexes in groups)
    places = [places_of(column) for column in amounts]
    rows = []
    for key, indexes in groups:
        parts = [present(column.values[index] for index in indexes) for column in amounts]
        totals = [show(sum(part), digits) if part else "" for part, digits in zip(parts, places)]
        rows.append([escape(key), f"{len(indexes):,}", f"{show(Decimal(100 * len(indexes)) / row_count, 1)}%", *totals])
    return grid([escape(name), "Rows", "Share of rows", *map(label, amounts)], rows)


def notes_section(columns, notes):
    lines = notes[:MOST_NOTES]
    if len(notes) > MOST_NOTES:
        lines.append(f"And {len(notes) - MOST_NOTES:,} more notes of these kinds")
    labels = [column.name for column in columns if column.kind == "text"]
    if labels:
        lines.append(f"Read as text, and not added up: {', '.join(labels)}")
    for column in columns:
        if None in column.values:
            lines.append(f"Missing values in {column.name}: {column.values.count(None):,}")
    repeats = sum(times - 1 for times in Counter(zip(*(column.values for column in columns))).values())
    if repeats:
        lines.append(f"Rows that repeat another exactly, and were counted: {repeats:,}")
    return [f"- {escape(line)}" for line in lines] or ["None."]


def grid(names, rows):
    rule = ["---", *["---:"] * (len(names) - 1)]
    return [f"| {' | '.join(cells)} |" for cells in [names, rule, *rows]]


def label(column):
    return escape(f"{column.name} ({column.unit})" if column.unit else column.name)


def present(values):
    return [value for value in values if value is not None]


def places_of(column):
    return max(0, *(-value.as_tuple().exponent for value in present(column.values)))


def show(number, places):
    # Adding zero turns -0.00 into 0.00.
    return f"{number.quantize(Decimal(10) ** -places, ROUND_HALF_UP) + 0:,f}"


def escape(text):
    return re.sub(r"[\\`*_\[\]<>|]", r"\\\g<0>", text)
