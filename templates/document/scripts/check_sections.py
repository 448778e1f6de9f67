#!/usr/bin/env python3
"""Checks that a document has the template's sections, in order, and none of its placeholders."""

import argparse
import re
import sys
from pathlib import Path

TEMPLATE = Path(__file__).resolve().parent.parent / "resources" / "template.md"


def sections(text):
    return re.findall(r"^## +(.*?)\s*$", text, re.MULTILINE)


def problems(document, template):
    wanted, found = sections(template), sections(document)
    missing = [name for name in wanted if name not in found]
    for name in missing:
        yield f"missing section: {name}"
    if not missing and found != wanted:
        yield f"the sections should be exactly: {', '.join(wanted)}"
    for placeholder in re.findall(r"\[[^\]]+\]", template):
        if placeholder in document:
            yield f"not filled in: {placeholder}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    file = parser.parse_args().file
    try:
        document = file.read_text(encoding="utf-8-sig")
    except OSError as error:
        sys.exit(f"error: cannot read {file}: {error.strerror}")
    except UnicodeDecodeError:
        sys.exit(f"error: {file} is not UTF-8 text")

    found = list(problems(document, TEMPLATE.read_text(encoding="utf-8-sig")))
    print("\n".join(found) or "the document follows the template")
    sys.exit(1 if found else 0)


if __name__ == "__main__":
    main()
