"""A client's tools as plain functions, which every wire has, and the way back to its own kinds."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from agents.api.v1.errors import Invalid, Unsupported
from agents.api.v1.fields import MAX_TOOLS, Json, checked_schema, field_of, given

TOOL_SEARCH = "tool_search"
# A namespace is part of the name of each of its tools, so its length counts many times over.
MAX_NAMESPACE_LENGTH = 200

_FITTING_NAME = re.compile("[a-zA-Z0-9_-]{1,64}")
_ONE_TEXT = {
    "type": "object",
    "properties": {"input": {"type": "string", "description": "The tool's whole input, as text."}},
    "required": ["input"],
}
_HOSTED = (
    'Only tools that the client itself runs can be given. In Codex, set web_search = "disabled".'
)


@dataclass(frozen=True)
class Declared:
    """A tool as its client knows it."""

    kind: str
    name: str
    namespace: str = ""


def function_name(name: str, namespace: str | None = None) -> str:
    """The name is the same in every request, so a history can be read with no list of tools."""
    whole = f"{namespace}__{name}" if namespace else name
    if _FITTING_NAME.fullmatch(whole):
        return whole
    digest = hashlib.sha256(whole.encode(errors="replace")).hexdigest()[:8]
    return f"{re.sub('[^a-zA-Z0-9_-]', '_', whole[-55:])}_{digest}"


class ClientTools:
    def __init__(self) -> None:
        self._declared: dict[str, Declared] = {}
        self._functions: dict[str, Json] = {}

    def add_all(self, tools: Iterable[Any], place: str, namespace: str = "") -> list[str]:
        """Takes them as Responses has them, and returns the names of their functions."""
        names = []
        for number, tool in enumerate(tools):
            at = f"{place}[{number}]"
            match tool:
                case {"type": "function"}:
                    names.append(self.add_function(tool, at, namespace))
                case {"type": "custom"}:
                    names.append(self.add_function(_as_function(tool, at), at, namespace, "custom"))
                case {"type": "tool_search", "execution": "client"}:
                    names.append(
                        self.add_function({**tool, "name": TOOL_SEARCH}, at, "", TOOL_SEARCH)
                    )
                case {"type": "namespace", "name": str(name), "tools": list(own)} if not namespace:
                    if len(name) > MAX_NAMESPACE_LENGTH:
                        raise Invalid(f"{at}.name", f"is over {MAX_NAMESPACE_LENGTH} characters")
                    names += self.add_all(own, f"{at}.tools", name or "_")
                case _:
                    raise Unsupported(f"{at}.type", _HOSTED)
        return names

    def add_function(
        self, function: Json, place: str, namespace: str = "", kind: str = "function"
    ) -> str:
        declared = Declared(kind, field_of(function, "name", str, place, is_needed=True), namespace)
        name = function_name(declared.name, namespace)
        if self._declared.setdefault(name, declared) != declared:
            raise Invalid(f"{place}.name", "is the name of another tool")
        if len(self._declared) > MAX_TOOLS:
            raise Invalid("tools", f"has more than {MAX_TOOLS:,} tools")
        parameters = field_of(function, "parameters", dict, place) or {"properties": {}}
        self._functions[name] = given(
            name=name,
            description=field_of(function, "description", str, place),
            parameters=checked_schema(parameters, f"{place}.parameters"),
            strict=field_of(function, "strict", bool, place) or None,
        )
        return name

    def options(self, choice: str | Json | None, is_parallel: bool | None) -> Json:
        """Returns `tools`, `tool_choice` and `parallel_tool_calls`, as in chat completions."""
        names = list(self._functions)
        if isinstance(choice, dict) and choice.get("type") == "allowed_tools":
            allowed = field_of(choice, "allowed_tools", dict, "tool_choice") or choice
            tools = field_of(allowed, "tools", list, "tool_choice", is_needed=True)
            names = list(dict.fromkeys(map(self._named_by, tools)))
            choice = field_of(allowed, "mode", str, "tool_choice")
        if isinstance(choice, dict):
            choice = {"type": "function", "function": {"name": self._named_by(choice)}}
        elif choice not in {None, "auto", "none", "required"}:
            raise Unsupported("tool_choice", "Use auto, none, required, or name a tool.")
        if names:
            tools = [{"type": "function", "function": self._functions[name]} for name in names]
            return given(tools=tools, tool_choice=choice, parallel_tool_calls=is_parallel)
        if choice == "required":
            raise Invalid("tool_choice", "requires a call, but there are no tools")
        return {}

    def declared_as(self, name: str) -> Declared:
        return self._declared.get(name) or Declared("function", name)

    def _named_by(self, choice: object) -> str:
        match choice:
            case {"function": {"name": str(name)}}:
                name = function_name(name)
            case {"name": str(name), "namespace": str(namespace)}:
                name = function_name(name, namespace)
            case {"name": str(name)}:
                name = function_name(name)
            case _:
                name = ""
        if name not in self._functions:
            raise Invalid("tool_choice", "must name a tool that is in tools")
        return name


def _as_function(custom: Json, place: str) -> Json:
    """A custom tool takes free text. The model is told of its grammar, but is not held to it."""
    description = field_of(custom, "description", str, place) or ""
    match custom.get("format"):
        case {"syntax": str(syntax), "definition": str(definition)}:
            description += f"\n\nIts `input` must follow this {syntax} grammar:\n{definition}"
    return {"name": custom.get("name"), "description": description, "parameters": _ONE_TEXT}
