#!/usr/bin/env python3
"""Checks a skill's directory where skillkit is not installed: frontmatter, Markdown links, Python syntax and size."""

import argparse
import ast
import posixpath
import re
import sys
import zipfile
from pathlib import Path
from urllib.parse import unquote

KEYS = ["name", "description", "license", "compatibility", "allowed-tools", "metadata"]
MAX_BYTES = 30_000_000
CODE = re.compile(r"^[ \t]*(`{3,}|~{3,}).*?^[ \t]*\1|`[^`\n]*`", re.M | re.S)
LINK = re.compile(r"\]\((?:<([^>\n]+)>|([^)\s]+))[^)\n]*\)")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--zip", type=Path, metavar="DIR", help="if it passes, write the directory as a zip in DIR")
    options = parser.parse_args()
    directory = options.directory.resolve()
    files = list_files(directory)

    problems = list(check(directory, files))
    if problems:
        print("\n".join(problems))
        sys.exit(1)
    print("no problem found; skillkit lint checks more")
    if options.zip:
        options.zip.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(options.zip / f"{directory.name}.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for path in files:
                archive.writestr(f"{directory.name}/{path}", (directory / path).read_bytes())
        print(f"wrote {directory.name}.zip")


def list_files(directory):
    paths = (file.relative_to(directory).as_posix() for file in directory.rglob("*") if file.is_file())
    return sorted(path for path in paths if not re.search(r"(^|/)(\.|__pycache__/|node_modules/)", path))


def check(directory, files):
    shipped = [path for path in files if not path.startswith("evals/")]
    if "SKILL.md" not in shipped:
        yield f"{directory} has no SKILL.md, spelt in exactly that case"
        return
    if sum((directory / path).stat().st_size for path in shipped) > MAX_BYTES:
        yield "the files are over the API's limit of 30 MB"
    for path in shipped:
        if path.endswith((".md", ".py")):
            yield from (f"{path}: {problem}" for problem in check_file(directory, path, shipped))


def check_file(directory, path, shipped):
    try:
        text = (directory / path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        return ["is not UTF-8 text"]
    if path.endswith(".py"):
        return check_python(text)
    frontmatter = check_frontmatter(text, directory.name) if path == "SKILL.md" else []
    return [*frontmatter, *check_links(text, path, shipped)]


def check_frontmatter(text, directory_name):
    block = re.match(r"\s*--- *\n(.*?)^--- *$", text, re.M | re.S)
    if not block:
        yield "needs frontmatter between two --- lines"
        return
    # The standard library has no YAML. A value is the rest of its line, and the indented lines below.
    written = dict(re.findall(r"^([^\s#:][^:\n]*):(.*(?:\n(?:[ \t-].*)?$)*)", block[1], re.M))
    for key in written:
        if key not in KEYS:
            yield f'the API does not take the key "{key}"; move it under metadata'
    if re.match(r"\s*(?:[\[{*&!%@`]|[^\s\"'|>].*?(?::\s|\s#))", written.get("description", ""), re.S):
        yield "the description needs quotes, or YAML will misread it"

    name, description = (scalar(written.get(key, "")) for key in ("name", "description"))
    if not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", name) or len(name) > 64:
        yield "the name must be 1 to 64 of a-z, 0-9 and single hyphens"
    elif re.search("claude|anthropic", name):
        yield 'the name may not hold "claude" or "anthropic"'
    elif name != directory_name:
        yield f'the name is "{name}", but the directory is "{directory_name}"'
    if not 1 <= len(description) <= 1024:
        yield f"the description has {len(description)} characters, and must have 1 to 1024"
    if re.search(r"</?[A-Za-z][^<>]*>", description):
        yield "the description may not hold an XML tag"


def scalar(written):
    text = " ".join(re.sub(r"^\s*[|>][-+\d]*", "", written).split())
    quoted = re.fullmatch(r"([\"'])(.*)\1(?: #.*)?", text)
    return quoted[2] if quoted else text.split(" #")[0]


def check_links(text, path, shipped):
    for bracketed, bare in LINK.findall(CODE.sub("", text)):
        link = bracketed or bare
        if re.match(r"[a-zA-Z][\w+.-]*:|[#/]", link):
            continue
        target = posixpath.normpath(posixpath.join(posixpath.dirname(path), unquote(link.split("#")[0])))
        if any(file == target or file.startswith(f"{target}/") for file in shipped):
            continue
        other_case = next((file for file in shipped if file.lower() == target.lower()), None)
        yield f"links to {link}, which is not in the skill" + (f"; {other_case} is" if other_case else "")


def check_python(text):
    try:
        ast.parse(text, feature_version=(3, 11))
    except SyntaxError as error:
        yield f"line {error.lineno} is not Python 3.11: {error.msg}"


if __name__ == "__main__":
    main()
