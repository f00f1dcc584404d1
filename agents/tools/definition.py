"""A tool, and the decorator that makes one from a typed function."""

import inspect
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, get_type_hints, overload

import pydantic
import pydantic_core

from agents.errors import ToolError, describe, describe_faults
from agents.tools.child import run_in_child

DEFAULT_TIMEOUT_SECONDS = 120
MAX_RESULT_LENGTH = 20_000
# What the strictest provider accepts.
VALID_NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")


@pydantic.dataclasses.dataclass(frozen=True)
class Source:
    title: str
    url: str = ""
    # What the result quotes of it. A source with a passage is listed only if the answer used that.
    passage: str = field(default="", compare=False)


@pydantic.dataclasses.dataclass(frozen=True)
class ToolFile:
    name: str
    data: bytes = field(repr=False)


@pydantic.dataclasses.dataclass(frozen=True)
class ToolResult:
    text: str
    # These are listed under the answer, if the run completes.
    sources: list[Source] = field(default_factory=list)
    # Each file is saved in the workspace under a free name, and the model is told its path.
    files: list[ToolFile] = field(default_factory=list)
    # This marks the step as failed, which the text should tell the model. Files are still saved.
    is_error: bool = False


@dataclass(frozen=True)
class ToolContext:
    """A tool gets this through a parameter of its type, which the model does not see."""

    agent_id: str
    run_id: str
    username: str


Invoke = Callable[[dict[str, Any], ToolContext], Awaitable[ToolResult]]


@dataclass(frozen=True, kw_only=True)
class Tool:
    name: str
    description: str
    parameters: dict[str, Any]
    invoke: Invoke
    # This raises ToolError for bad arguments, before anybody is asked to approve the call.
    check: Callable[[dict[str, Any]], object] = lambda arguments: None
    # What people see it called. Without one, its name is put into words.
    title: str = ""
    needs_approval: bool = False
    read_only: bool = False
    timeout: float = DEFAULT_TIMEOUT_SECONDS
    # How long it may take in all, if each report of progress is to start `timeout` again.
    max_timeout: float = 0
    # This text follows the instructions of an agent that has the tool. A shared one is added once.
    guidance: str = ""
    # Whether the end of `invoke` proves the end of the work. With remote work it may not.
    confirms_end: bool = True
    # What its MCP server calls it. The model knows it by `name`.
    listed_as: str = ""
    # Whether to offer it to the model at all. It may use the database.
    is_available: Callable[[], bool] = lambda: True


def function_json(name: str, description: str, parameters: dict[str, Any]) -> dict[str, Any]:
    function = {"name": name, "description": description, "parameters": parameters}
    return {"type": "function", "function": function}


class TypedFunction:
    """A function whose signature says what arguments the model may send."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        hints = get_type_hints(function, include_extras=True)
        fields: dict[str, Any] = {}
        self.context_names = [name for name, hint in hints.items() if hint is ToolContext]
        for name, parameter in inspect.signature(function).parameters.items():
            if name not in hints or parameter.kind not in {
                parameter.POSITIONAL_OR_KEYWORD,
                parameter.KEYWORD_ONLY,
            }:
                raise TypeError(f"{function.__name__}: {name} must be a named, typed parameter.")
            if name not in self.context_names:
                default = ... if parameter.default is parameter.empty else parameter.default
                fields[name] = (hints[name], default)
        config = pydantic.ConfigDict(extra="forbid")
        self.arguments = pydantic.create_model(function.__name__, __config__=config, **fields)

    def check(self, arguments: dict[str, Any]) -> dict[str, Any]:
        try:
            return dict(self.arguments.model_validate(arguments))
        except pydantic.ValidationError as error:
            raise ToolError(f"Invalid arguments. {describe_faults(error.errors()[:10])}") from None
        except Exception as error:  # From a validator of the tool's own.
            raise ToolError(f"Invalid arguments. {describe(error)}") from None

    def call(self, arguments: dict[str, Any], context: ToolContext) -> Any:
        return self.function(**self.check(arguments), **dict.fromkeys(self.context_names, context))

    async def __call__(self, arguments: dict[str, Any], context: ToolContext) -> ToolResult:
        if inspect.iscoroutinefunction(self.function):
            return as_result(await self.call(arguments, context))
        where = self.function.__module__, self.function.__name__
        return await run_in_child(_call_blocking, *where, arguments, context)


def _call_blocking(
    module: str, name: str, arguments: dict[str, Any], context: ToolContext
) -> ToolResult:
    found = getattr(import_module(module), name)
    typed = found.invoke if isinstance(found, Tool) else TypedFunction(found)
    assert isinstance(typed, TypedFunction)
    return as_result(typed.call(arguments, context))


def as_result(value: object) -> ToolResult:
    if isinstance(value, ToolResult):
        return value
    if isinstance(value, str):
        return ToolResult(value)
    return ToolResult(pydantic_core.to_json(value, fallback=str).decode())


@overload
def tool(function: Callable[..., Any], /, **options: Any) -> Tool: ...
@overload
def tool(**options: Any) -> Callable[[Callable[..., Any]], Tool]: ...
def tool(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Makes a tool of a typed function, whose docstring tells the model what it is for.

    The options are Tool's fields. A function that is not async runs in a child process.
    """
    if function is None:
        return lambda function: tool(function, **options)
    name = options.pop("name", function.__name__)
    if not VALID_NAME.fullmatch(name):
        raise ValueError(f"{name!r} is not a tool name: use up to 64 of a-z, A-Z, 0-9, _ and -.")
    if not inspect.iscoroutinefunction(function) and function.__qualname__ != function.__name__:
        raise TypeError(f"{name} blocks, so it must be defined at the top of its module.")
    typed = TypedFunction(function)
    return Tool(
        name=name,
        description=options.pop("description", inspect.getdoc(function) or ""),
        parameters=typed.arguments.model_json_schema(),
        invoke=typed,
        check=typed.check,
        **options,
    )
