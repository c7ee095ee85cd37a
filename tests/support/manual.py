"""Reads the fenced examples on a page of the manual."""

import re
import textwrap
from collections import namedtuple

# `label` is the word after the language: a file's name, "untested" or empty.
Block = namedtuple("Block", "language label text line")


def blocks(page):
    text = page.read_text()
    return [Block(found[1], found[2], textwrap.dedent(found[3]),
                  text.count("\n", 0, found.start()) + 1)
            for found in re.finditer(r"^ *```(\S*) *(.*)\n((?s:.*?))^ *```$", text, re.M)]


def write_files(page, folder):
    """Saves each example that has a file's name."""
    for block in blocks(page):
        if block.label not in ("", "untested"):
            file = folder / block.label
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(block.text)
