"""Reads one server's entry, in the spellings of the programs that people copy it from."""

import re
import shlex
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import urlsplit

from agents.llm.events import storable
from agents.tools.mcp_masking import masked
from agents.wording import Wording

_URL_KEYS = ("url", "serverUrl", "httpUrl")
_TYPE_KEYS = ("type", "transport", "transportType")
ENTRY_KEYS = ("command", *_URL_KEYS)

_FOR_COMMAND = {"stdio", "local"}
_FOR_URL = {"http", "streamablehttp", "streamable", "remote", "url"}
_PLACEHOLDER = re.compile(r"\$\{((?:\w+:(?!-))?[\w.-]*+)[^{}]*\}|\{((?:env|file):[^{}]*)\}")
_EXAMPLE = re.compile(r"<[\w -]+>|\byour[_-]|/path/to/", re.IGNORECASE)
_LAUNCHERS = {"npx", "bunx", "pnpm", "dlx", "uvx", "uv", "pipx", "run", "node", "python", "python3"}
_GENERIC_LABELS = {"www", "mcp", "api"}

OLD_SSE = Wording(
    "It uses the old SSE transport, which is not supported. Most such servers also have an address "
    "that ends in /mcp: use that one, with the type “http”."
)


class _Fault(Exception):
    pass


@dataclass
class PastedServer:
    name: str
    # Whether its name was made up here, since the text gave it none.
    is_unnamed: bool = False
    is_disabled: bool = False
    command: tuple[str, ...] = ()
    url: str = ""
    secrets: dict[str, str] = field(default_factory=dict, repr=False)
    fault: str = ""
    notes: list[str] = field(default_factory=list)


Entry = PastedServer  # The name that it was released under.


def named(names: Iterable[str]) -> str:
    return ", ".join(f"“{storable(masked(name)[:60])}”" for name in names)


def read_entry(name: str, value: Any) -> PastedServer:
    entry = PastedServer(name)
    try:
        if not isinstance(value, dict):
            raise _Fault(Wording("It needs a “command” or a “url”."))
        _fill(entry, {key: each for key, each in value.items() if each is not None})
    except _Fault as fault:
        entry.fault = str(fault)
    if not entry.name:
        entry.name, entry.is_unnamed = _name_for(entry), True
    return entry


def _fill(entry: PastedServer, fields: dict[str, Any]) -> None:
    """Takes each setting out of `fields` as it is used, so that the rest can be named."""
    if not entry.name and isinstance(fields.get("name"), str):
        entry.name = fields.pop("name")
    entry.is_disabled = fields.pop("disabled", None) is True or fields.pop("enabled", 1) is False
    if entry.is_disabled:
        return
    if isinstance(nested := fields.get("command"), dict):  # As Zed had it.
        fields |= {"command" if key == "path" else key: each for key, each in nested.items()}
    kinds = {
        re.sub("[-_ ]", "", _text(fields.pop(k), k).lower()) for k in _TYPE_KEYS if k in fields
    }
    if "sse" in kinds:
        raise _Fault(OLD_SSE)
    given = [key for key in ENTRY_KEYS if fields.get(key)]
    if len(given) != 1:
        raise _Fault(Wording("It needs either a “command” or a “url”, and only one of them."))
    if given == ["command"]:
        _fill_command(entry, fields)
    else:
        _fill_remote(entry, fields, given[0], has_type=bool(kinds))
    if kinds - (_FOR_COMMAND if entry.command else _FOR_URL):
        raise _Fault(Wording("Its type must be “stdio” for a command, or “http” for an address."))
    _check_values(entry)
    if unused := [key for key, value in fields.items() if value or value is False]:
        entry.notes.append(
            Wording(
                "These settings do not apply here, and were left out: {names}.", names=named(unused)
            )
        )


def _fill_command(entry: PastedServer, fields: dict[str, Any]) -> None:
    if fields.get("envFile"):
        raise _Fault(Wording("“envFile” is not read. Put the file's variables under “env”."))
    if fields.get("cwd"):
        raise _Fault(Wording("“cwd” is not supported. Remove it, and give whole paths in “args”."))
    program, arguments = fields.pop("command"), fields.pop("args", [])
    if not isinstance(arguments, list):
        raise _Fault(Wording("“args” must be a list, in square brackets."))
    words = (
        program if isinstance(program, list) else _words_of(_text(program, "command"), arguments)
    )
    words = [*(_text(word, "command") for word in words), *(_text(a, "args") for a in arguments)]
    if [word.lower().removesuffix(".exe") for word in words[:2]] == ["cmd", "/c"] and words[2:]:
        del words[:2]
        entry.notes.append(Wording("“cmd /c” is for Windows, and was left out."))
    entry.command = tuple(words)
    entry.secrets = _pairs(fields, "env") | _pairs(fields, "environment")


def _words_of(command: str, arguments: list[Any]) -> list[str]:
    """Some programs take a whole line here. A path that has its arguments apart may hold spaces."""
    if arguments and "/" in command.strip().partition(" ")[0]:
        return [command.strip()]
    if re.match(r"\s*[A-Za-z]:\\", command):
        raise _Fault(Wording("Its command is a path on Windows. Give the one on this server."))
    try:
        return shlex.split(command)
    except ValueError:
        raise _Fault(Wording("Its command has a quotation mark that is not closed.")) from None


def _fill_remote(entry: PastedServer, fields: dict[str, Any], key: str, *, has_type: bool) -> None:
    entry.url = _text(fields.pop(key), key).strip()
    entry.secrets = {name: value.strip() for name, value in _pairs(fields, "headers").items()}
    if not has_type and key != "httpUrl" and re.search(r"/sse/?(\?|$)", entry.url):
        raise _Fault(OLD_SSE)


def _check_values(entry: PastedServer) -> None:
    places = [("“url”", entry.url), *(("“args”", word) for word in entry.command)]
    places += [(named([name]), value) for name, value in entry.secrets.items()]
    for place, text in places:
        for found in _PLACEHOLDER.finditer(text):
            # A program such as mcp-remote fills in its arguments from its own environment.
            if place != "“args”" or found[1] not in entry.secrets:
                raise _Fault(
                    Wording(
                        "{place} holds the placeholder {name}, which nothing here fills in. Write "
                        "the real value in its place.",
                        place=place,
                        name=named([found[1] or found[2] or "${}"]),
                    )
                )
    if examples := dict.fromkeys(place for place, text in places if _EXAMPLE.search(text)):
        entry.notes.append(
            Wording(
                "{places} may still hold an example, rather than a real value.",
                places=", ".join(examples),
            )
        )


def _pairs(fields: dict[str, Any], key: str) -> dict[str, str]:
    pairs = fields.pop(key, {})
    if not isinstance(pairs, dict):
        raise _Fault(Wording("“{key}” must hold names and values, in curly brackets.", key=key))
    return {name: _text(value, key) for name, value in pairs.items()}


def _text(value: Any, key: str) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str) or storable(value) != value:
        raise _Fault(Wording("“{key}” holds something that is not text.", key=key))
    return value


def _name_for(entry: PastedServer) -> str:
    """Takes a name from the host, or from the package that is run. Neither is a secret."""
    if entry.url:
        try:
            labels = (urlsplit(entry.url).hostname or "").split(".")
        except ValueError:
            return "server"
        name = next((label for label in labels if label not in _GENERIC_LABELS), "")
        return name if name and not name.isdigit() and masked(name) == name else "server"
    for word in entry.command[:4]:
        name = re.split("[@=.]", PurePosixPath(word).name)[0]
        if word.startswith("--"):
            break
        if name not in _LAUNCHERS and not word.startswith("-"):
            return re.sub(r"^(mcp[-_])?(server[-_])?|[-_]mcp([-_]server)?$", "", name) or "server"
    return "server"
