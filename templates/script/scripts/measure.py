#!/usr/bin/env python3
"""Counts the words and sentences of a text file, and lists the sentences that are too long."""

import argparse
import re
import sys
from pathlib import Path

SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n\s*\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--max-words", type=int, default=25, help="the longest good sentence (default: 25)")
    args = parser.parse_args()

    try:
        text = args.file.read_text(encoding="utf-8-sig")
    except OSError as error:
        sys.exit(f"error: cannot read {args.file}: {error.strerror}")
    except UnicodeDecodeError:
        sys.exit(f"error: {args.file} is not UTF-8 text")

    sentences = [part.split() for part in SENTENCE_END.split(text) if part.strip()]
    long_sentences = [words for words in sentences if len(words) > args.max_words]
    print(f"words: {sum(map(len, sentences))}")
    print(f"sentences: {len(sentences)}")
    print(f"long sentences: {len(long_sentences)}")
    for words in long_sentences:
        print(f"- {len(words)} words: {' '.join(words)}")


if __name__ == "__main__":
    main()
