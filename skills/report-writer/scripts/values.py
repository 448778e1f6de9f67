"""Reads one cell as a number or a date, in each of the ways that it could be meant."""

import re
from datetime import date, datetime
from decimal import Decimal

CURRENCY_CODES = "USD|EUR|GBP|JPY|CHF|CAD|AUD|INR|CNY|BRL|SEK|NOK|DKK|PLN|kr|zł"
UNIT = re.compile(rf"%|(?:US|CA|AU|NZ|HK|R)?\$|[€£¥₹₩₽₺₪]|\b(?:{CURRENCY_CODES})\b")
PLAIN_FORMS = str.maketrans("−－０１２３４５６７８９．，", "--0123456789.,")
TIME = re.compile(r"(?:T|,? )\d\d?:\d\d.*")
NAMED_MONTH_FORMATS = [
    layout.replace("%b", month)
    for layout in ("%d %b %Y", "%b %d, %Y", "%b %d %Y", "%d-%b-%Y", "%d-%b-%y")
    for month in ("%b", "%B")
]


def number_pattern(decimal_mark, group_marks):
    # Groups of two are the Indian way: 12,34,567.
    grouped = rf"[1-9]\d{{0,2}}(?P<mark>[{group_marks} '’])(?:\d{{2,3}}(?P=mark))*\d{{3}}"
    return re.compile(
        rf"(?=.?\d)(?P<whole>{grouped}|\d*)(?:[{decimal_mark}](?P<fraction>\d*))?(?P<exponent>[eE][-+]?\d\d?)?", re.A
    )


NUMBER_PATTERNS = {"point": number_pattern(".", ","), "comma": number_pattern(",", ".")}


def unit_of(cell):
    unit = UNIT.search(cell)
    return unit[0] if unit else ""


def number_readings(cell):
    """Maps each decimal mark under which the cell is a number to that number."""
    text = UNIT.sub("", cell, count=1).translate(PLAIN_FORMS).strip()
    negative = re.fullmatch(r"\((.*)\)|[-–](.*)|(.*)-", text)
    digits = (negative[negative.lastindex] if negative else text.removeprefix("+")).strip()
    readings = {}
    for mark, pattern in NUMBER_PATTERNS.items():
        match = pattern.fullmatch(digits)
        if match:
            whole = re.sub(r"\D", "", match["whole"])
            number = Decimal(f"{whole or 0}.{match['fraction'] or ''}{match['exponent'] or ''}")
            readings[mark] = -number if negative else number
    return readings


def date_readings(cell):
    """Maps each order of day and month under which the cell is a date to that date."""
    text = TIME.sub("", cell)
    numeric = re.fullmatch(r"(\d{4}|\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d?)", text)
    if not numeric:
        day = named_month_date(text)
        return {"dmy": day, "mdy": day} if day else {}
    first, middle, last = int(numeric[1]), int(numeric[3]), int(numeric[4])
    if len(numeric[1]) == 4:
        orders = dict.fromkeys(("dmy", "mdy"), (first, middle, last))
    elif len(numeric[4]) == 1:
        return {}
    else:
        year = last if last > 99 else datetime.strptime(numeric[4][-2:], "%y").year
        orders = {"dmy": (year, middle, first), "mdy": (year, first, middle)}
    return {order: day for order, parts in orders.items() if (day := real_date(*parts))}


def real_date(year, month, day):
    try:
        return date(year, month, day)
    except ValueError:
        return None


def named_month_date(text):
    if not re.fullmatch(r"(\d\d?[ -][A-Za-z]{3,9}[ -]|[A-Za-z]{3,9} \d\d?,? )\d{2,4}", text):
        return None
    for layout in NAMED_MONTH_FORMATS:
        try:
            return datetime.strptime(text, layout).date()
        except ValueError:
            continue
    return None
