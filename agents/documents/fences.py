"""Writes a block of code in Markdown."""

import re


def fenced(text: str, language: str = "") -> str:
    """The fence is longer than any run of backticks in the text, so the text cannot close it."""
    fence = "`" + max(re.findall("``+", text), key=len, default="``")
    return f"{fence}{language}\n{text}\n{fence}"
