"""Finds the servers in text that was copied from another program's settings, or from a README.

No message quotes a value, since any of them may be a secret.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import json5

from agents.errors import Refusal
from agents.tools.mcp_entries import ENTRY_KEYS, PastedServer, named, read_entry
from agents.wording import Wording

MAX_LENGTH = 20_000
MAX_SERVERS = 50

# Claude and Cursor have the first, VS Code the second, and Zed the third. `mcp` may hold either
# servers, as in OpenCode, or one of the others, as in VS Code's settings.
_CONTAINERS = ("mcpServers", "servers", "context_servers", "mcp_servers", "mcp")
_FENCE = re.compile(r"\A\s*```\w*|```\s*\Z")
_STARTS_WITH_BRACKET = re.compile(r"(?:\s|//.*+|/\*(?s:.*?)\*/)*+[{\[]")
_ADDRESS = re.compile(r"https?://\S+", re.IGNORECASE)
# JSON5 would drop such a backslash without a word.
_STRAY_BACKSLASH = re.compile(r"""\\\\|(\\[^"'/bfnrtu\r\n])""")
_PLACE = re.compile(r":(\d+) .* at column (\d+)$", re.DOTALL)


@dataclass
class Config:
    entries: list[PastedServer] = field(default_factory=list)
    # What is said of the text outside its servers.
    notes: list[str] = field(default_factory=list)


def read_config(text: str) -> Config:
    """Raises Refusal if the text as a whole cannot be read. Each entry has its own faults."""
    if len(text) > MAX_LENGTH:
        raise _refusal(Wording("Paste at most {limit:,} characters at a time.", limit=MAX_LENGTH))
    text = _FENCE.sub("", text.removeprefix("\N{BYTE ORDER MARK}"))
    words = text.split()
    config, unused = Config(), list[str]()
    if all(map(_ADDRESS.fullmatch, words)):
        config.entries = [read_entry("", {"url": word}) for word in words]
    else:
        config.entries = [read_entry(*each) for each in _servers_in(_parsed(text), unused)]
    if not config.entries:
        raise _refusal(Wording("No server was found. Each needs a “command” or a “url”."))
    if len(config.entries) > MAX_SERVERS:
        raise _refusal(Wording("Paste at most {limit} servers at a time.", limit=MAX_SERVERS))
    if unused:
        note = Wording(
            "These settings are not about a server, and were left out: {names}.",
            names=named(unused),
        )
        config.notes.append(note)
    return config


def _parsed(text: str) -> Any:
    if "{" not in text and not text.lstrip().startswith(('"', "[")):
        raise _refusal(
            Wording(
                "That is neither JSON nor an address that starts with https://. To run a command, "
                "choose “Fill in a form instead”."
            )
        )
    for stray in _STRAY_BACKSLASH.finditer(text):
        if stray[1]:
            line = text.count("\n", 0, stray.start()) + 1
            raise _refusal(
                Wording("Line {line} has a single backslash. Write it twice.", line=line)
            )
    # A fragment is one or more `"name": value`, cut from the middle of a file.
    is_fragment = not _STARTS_WITH_BRACKET.match(text)
    whole = f"{{{text}\n}}" if is_fragment else text.rstrip().removesuffix(",")
    try:
        return json5.loads(
            whole, object_pairs_hook=_without_repeats, parse_int=_as_written, parse_float=str
        )
    except RecursionError:
        raise _refusal(Wording("The JSON is nested too deeply.")) from None
    except ValueError as error:
        raise _refusal(_explained(str(error), whole, is_fragment)) from None


def _as_written(digits: str, base: int = 10) -> str:
    """A number ends up as text, in which 1.10 must not become 1.1."""
    return digits


def _without_repeats(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if name in fields:
            raise _refusal(
                Wording("{name} is there twice. Remove one, or rename it.", name=named([name]))
            )
        fields[name] = value
    return fields


def _explained(error: str, text: str, is_fragment: bool) -> Wording:
    place = _PLACE.search(error)
    if not place or "end of input" in error:
        return Wording("The JSON ends too soon. Is a closing bracket or quotation mark missing?")
    line, column = int(place[1]), int(place[2])
    if re.search("[\u2018\u2019\u201c\u201d]", "".join(text.split("\n")[line - 1 : line])):
        return Wording("Line {line} has curly quotation marks. Use straight ones.", line=line)
    return Wording(
        "The JSON cannot be read at line {line}, column {column}. Look there, and just before, for "
        "a comma, bracket or quotation mark that is missing or extra.",
        line=line,
        column=column - (is_fragment and line == 1),
    )


def _servers_in(value: Any, unused: list[str]) -> Iterator[tuple[str, Any]]:
    """Yields each server with its name, which is empty if it has none."""
    if isinstance(value, list):
        yield from (("", each) for each in value)
    elif _is_entry(value):
        yield "", value
    elif not isinstance(value, dict):
        return
    elif containers := [name for name in _CONTAINERS if _is_container(value.get(name))]:
        unused += [name for name in value if name not in {*containers, "$schema"}]
        for name in containers:
            inner = value[name]
            is_map = isinstance(inner, dict) and name != "mcp"
            yield from inner.items() if is_map else _servers_in(inner, unused)
    elif any(map(_is_entry, value.values())):
        yield from value.items()


def _is_container(value: Any) -> bool:
    return isinstance(value, dict | list) and not _is_entry(value)


def _is_entry(value: Any) -> bool:
    """A server may itself be named `command` or `url`, and then holds one of them in turn."""
    if not isinstance(value, dict):
        return False
    return any(key in value and not _is_entry(value[key]) for key in ENTRY_KEYS)


def _refusal(message: Wording) -> Refusal:
    return Refusal(422, "invalid_config", message)
