"""Reads an MCP server's elicitation into a question that a page can show."""

import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, get_args

from pydantic import AnyHttpUrl, ValidationError

from agents.errors import ToolError
from agents.llm.events import storable, storable_json
from agents.tools.mcp_address import McpAddress
from agents.tools.questions import Blank, Choice, Format, Kind, Question

if TYPE_CHECKING:
    from mcp import types

MAX_MESSAGE_LENGTH = 10_000
MAX_FORM_LENGTH = 100_000
MAX_FIELDS = 50
MAX_CHOICES = 500
MAX_URL_LENGTH = 8000

_KINDS: dict[str, Kind] = {
    "string": "text",
    "number": "number",
    "integer": "integer",
    "boolean": "boolean",
    "array": "choices",
}
_BOUNDS = {
    "text": ("minLength", "maxLength"),
    "number": ("minimum", "maximum"),
    "integer": ("minimum", "maximum"),
    "choices": ("minItems", "maxItems"),
}


def read_question(address: McpAddress, params: "types.ElicitRequestParams") -> Question:
    """Raises ToolError, in words for the server, if it cannot be shown as it was meant."""
    if len(params.message) > MAX_MESSAGE_LENGTH:
        raise ToolError(f"The question is over {MAX_MESSAGE_LENGTH:,} characters long.")
    question = Question(server=address.name, message=storable(address.redact(params.message)))
    if params.mode == "url":
        url = _checked_url(address, params.url)
        question.url, question.host = str(url), url.host
    else:
        question.fields = _blanks_of(params.requested_schema, address.redact)
    return question


def _checked_url(address: McpAddress, text: str) -> AnyHttpUrl:
    """Pydantic reads an address as browsers do, so the host that is shown is the one opened."""
    if len(text) > MAX_URL_LENGTH:
        raise ToolError(f"The address is over {MAX_URL_LENGTH:,} characters long.")
    try:
        url = AnyHttpUrl(text)
    except ValidationError:
        raise ToolError("The address is not a valid http or https one.") from None
    if url.username or url.password or address.redact(text) != text:
        raise ToolError("The address holds a username, a password or one of the server's secrets.")
    return url


def _blanks_of(schema: dict[str, Any], redact: Callable[[str], str]) -> list[Blank]:
    try:
        properties, required = schema.get("properties", {}), schema.get("required") or []
        if len(properties) > MAX_FIELDS:
            raise ToolError(f"The form has over {MAX_FIELDS} fields.")
        if len(json.dumps(properties, allow_nan=False)) > MAX_FORM_LENGTH:
            raise ToolError(f"The form is over {MAX_FORM_LENGTH:,} characters long.")
        return [
            _blank(name, _without_null(field), name in required, redact)
            for name, field in storable_json(properties).items()
        ]
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
        raise ToolError(
            "A form's fields may only be texts, numbers, booleans, and choices from a list."
        ) from None


def _without_null(field: dict[str, Any]) -> dict[str, Any]:
    """Pydantic describes an optional field as either its type or null."""
    others: list[dict[str, Any]] = [
        each for each in field.get("anyOf", []) if each.get("type") != "null"
    ]
    if len(others) == 1 and "type" not in field:
        return others[0] | {key: value for key, value in field.items() if key != "anyOf"}
    return field


def _blank(name: str, field: dict[str, Any], required: bool, redact: Callable[[str], str]) -> Blank:
    kind = _KINDS[field["type"]]
    choices = _choices_of(field["items"] if kind == "choices" else field, redact)
    if kind == "choices" and not (choices and all(isinstance(c.value, str) for c in choices)):
        raise ValueError(name)
    if choices and kind not in {"choices", "boolean"}:
        kind = "choice"
    minimum, maximum = map(field.get, _BOUNDS[kind]) if kind in _BOUNDS else (None, None)
    default = field.get("default")
    if isinstance(default, str) and redact(default) != default and kind == "text":
        default = None
    return Blank(
        name=name,
        kind=kind,
        title=redact(field.get("title") or name),
        description=redact(field.get("description") or ""),
        required=required,
        default=default,
        format=field["format"] if field.get("format") in get_args(Format) else None,
        minimum=minimum,
        maximum=maximum,
        choices=choices,
    )


def _choices_of(field: dict[str, Any], redact: Callable[[str], str]) -> list[Choice]:
    if titled := field.get("oneOf") or field.get("anyOf"):
        pairs = [(each["const"], each.get("title")) for each in titled]
    else:
        values = field.get("enum", [])
        pairs = list(zip(values, field.get("enumNames") or values, strict=True))
    if len(pairs) > MAX_CHOICES:
        raise ToolError(f"A field of the form has over {MAX_CHOICES} choices.")
    return [Choice(value=value, title=redact(str(title or value))) for value, title in pairs]
