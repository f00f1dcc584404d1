"""Reads a Jupyter notebook: its cells in order, each with what it printed."""

import json
import re
from collections.abc import Iterator
from typing import Any

from agents.documents.fences import fenced
from agents.documents.markup import markdown_of
from agents.documents.plain import read_plain
from agents.documents.reading import Reading
from agents.wording import Wording

PICTURE = "[Picture]"
_COLOURS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_INLINE_DATA = re.compile(r"data:[\w/+.-]+;base64,[\w+/=]{100,}")
_PICTURE_TYPES = ("image/", "video/", "audio/", "application/pdf", "application/vnd.")
# These are no pictures. They repeat what stands beside them as text, such as a table in colour.
_EXTRAS = ("application/vnd.google.colaboratory", "application/vnd.microsoft.datawrangler")


def read_notebook(data: bytes) -> Reading:
    source = read_plain(data, "utf-8")
    try:
        return _read_cells(source)
    except (ValueError, LookupError, AttributeError, TypeError):
        note = Wording("It is a damaged or very old notebook, and was read as plain text.")
        return Reading(source.text, [note, *source.notes])


def _read_cells(source: Reading) -> Reading:
    notebook = json.loads(source.text)
    language = notebook.get("metadata", {}).get("language_info", {}).get("name", "")
    parts = []
    for number, cell in enumerate(notebook["cells"], start=1):
        text = _joined(cell["source"])
        parts.append(f"[Cell {number}]\n{fenced(text, language) if 'outputs' in cell else text}")
        parts += [PICTURE for _ in cell.get("attachments") or ()]
        for output in cell.get("outputs", ()):
            parts += _shown(output)
    text, inlined = _INLINE_DATA.subn(PICTURE, "\n\n".join(parts))
    notes = list(source.notes)
    if count := parts.count(PICTURE) + inlined:
        notes.append(Wording("Pictures and charts that were left out: {count:,}.", count=count))
    return Reading(text, notes)


def _shown(output: dict[str, Any]) -> Iterator[str]:
    forms = output.get("data", {})
    if any(kind.startswith(_PICTURE_TYPES) and not kind.startswith(_EXTRAS) for kind in forms):
        yield PICTURE
    if output["output_type"] == "error":
        lines = [*output["traceback"], f"{output['ename']}: {output['evalue']}"]
        distinct = dict.fromkeys(_COLOURS.sub("", line) for line in lines)
        yield "Error:\n" + fenced("\n".join(distinct))
    elif rich := _formatted(forms):
        yield f"Output:\n{rich}"
    elif "application/json" in forms:
        yield f"Output:\n{fenced(json.dumps(forms['application/json'], ensure_ascii=False))}"
    elif plain := _joined(output.get("text") or forms.get("text/plain") or ""):
        yield f"Output:\n{fenced(_COLOURS.sub('', plain))}"


def _formatted(forms: dict[str, Any]) -> str:
    if written := forms.get("text/markdown") or forms.get("text/latex"):
        return _joined(written)
    return markdown_of(_joined(forms["text/html"])) if "text/html" in forms else ""


def _joined(text: str | list[str]) -> str:
    return "".join(text).rstrip("\n")
