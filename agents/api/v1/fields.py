"""The fields that both routes take. One that cannot be honoured is refused, never ignored."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field

from agents.api.v1.errors import Invalid, Unsupported
from agents.llm.events import storable

MAX_MESSAGES = 10_000
MAX_VALUES = 100_000
MAX_TOOLS = 1000
MAX_SCHEMA_DEPTH = 100
MAX_LOOP_NAME_LENGTH = 200

Json = dict[str, Any]
TokenCount = Annotated[int, Field(ge=1, le=10_000_000)]
Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]
Verbosity = Literal["low", "medium", "high"]

_LOOP_NAME = "client_metadata.root_turn_id"
_WHY_NOT = {
    "n": "Each request gets one answer.",
    "functions": "Use tools.",
    "function_call": "Use tool_choice.",
    "truncation": "A history is never shortened here.",
    "conversation": "Use previous_response_id.",
    "background": "A request lasts as long as its connection.",
}


class Fields(BaseModel):
    model_config = ConfigDict(extra="allow", allow_inf_nan=False)

    # Fields that change no answer, whatever their value.
    harmless: ClassVar[set[str]] = set()
    # Values that ask for nothing, which clients send by default.
    no_request: ClassVar[Mapping[str, list[object]]] = {}

    def check(self, place: str = "") -> None:
        for name, value in (self.model_extra or {}).items():
            if name not in self.harmless and value not in [None, *self.no_request.get(name, ())]:
                raise Unsupported(place + name[:100], _WHY_NOT.get(name, ""))
        for name, value in self:
            if isinstance(value, Fields):
                value.check(f"{place}{name}.")


class StreamOptions(Fields):
    harmless: ClassVar[set[str]] = {"include_obfuscation", "reasoning_summary_delivery"}

    include_usage: bool | None = None


class Request(Fields):
    harmless: ClassVar[set[str]] = {
        *("user", "safety_identifier", "metadata", "client_metadata", "store", "service_tier"),
        *("prompt_cache_key", "prompt_cache_retention", "prompt_cache_options"),
    }

    model: str
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    temperature: float | None = Field(None, ge=0, le=2)
    top_p: float | None = Field(None, ge=0, le=1)
    tools: Annotated[list[Json], Field(max_length=MAX_TOOLS, fail_fast=True)] | None = None
    tool_choice: str | Json | None = None
    parallel_tool_calls: bool | None = None

    @property
    def loop_name(self) -> str:
        """Codex sends this with every request for a question, its summaries and sub-agents too."""
        match (self.model_extra or {}).get("client_metadata"):
            case {"root_turn_id": str(name)} if len(name) <= MAX_LOOP_NAME_LENGTH:
                return checked_text(name, _LOOP_NAME)
            case {"root_turn_id": name} if name is not None:
                most = MAX_LOOP_NAME_LENGTH
                raise Invalid(_LOOP_NAME, f"must be a string of at most {most} characters")
        return ""


def given(**options: object) -> Json:
    return {name: value for name, value in options.items() if value is not None}


def is_storable(text: str) -> bool:
    """Nearly all text is ASCII, which takes no time to recognise."""
    return "\0" not in text if text.isascii() else storable(text) == text


def checked_text(text: str, place: str) -> str:
    if not is_storable(text):
        raise Invalid(place, "holds a NUL character or half a surrogate pair", "invalid_text")
    return text


def field_of(value: Json, name: str, kind: type, place: str, *, is_needed: bool = False) -> Any:
    """Returns a field of a part of the request that is too varied to be a model."""
    found = value.get(name)
    if isinstance(found, kind) or (found is None and not is_needed):
        return found
    called = {str: "a string", dict: "an object", list: "a list", bool: "true or false"}[kind]
    raise Invalid(f"{place}.{name}", f"must be {called}")


def checked_schema(schema: Json, place: str, max_depth: int = MAX_SCHEMA_DEPTH) -> Json:
    level: list[Any] = [schema]
    for _ in range(max_depth):
        values = [v for each in level for v in (each.values() if type(each) is dict else each)]
        if not all(math.isfinite(value) for value in values if type(value) is float):
            raise Invalid(place, "holds a number that is not finite")
        if not (level := [value for value in values if type(value) in {dict, list}]):
            return schema
    raise Invalid(place, f"is nested more than {max_depth} deep")


def response_format(asked: Json | None, place: str) -> Json | None:
    """Reads either route's way to ask for JSON. Responses has no `json_schema` around the rest."""
    match asked:
        case None | {"type": "text"}:
            return None
        case {"type": "json_object"}:
            return {"type": "json_object"}
        case {"type": "json_schema"}:
            if "json_schema" in asked:
                asked = field_of(asked, "json_schema", dict, place, is_needed=True)
                place += ".json_schema"
            schema = field_of(asked, "schema", dict, place, is_needed=True)
            form = given(
                name=field_of(asked, "name", str, place) or "answer",
                description=field_of(asked, "description", str, place),
                schema=checked_schema(schema, f"{place}.schema"),
                strict=field_of(asked, "strict", bool, place),
            )
            return {"type": "json_schema", "json_schema": form}
    raise Unsupported(f"{place}.type", "Use text, json_object or json_schema.")
