"""JSON schemas in the part of the language that Anthropic can hold a model to."""

import re
from importlib import import_module
from typing import Any

from agents.llm import bulk

_OPEN_OBJECT = re.compile(rb'"additionalProperties": (true|\{)')


def enforceable(schema: dict[str, Any]) -> dict[str, Any]:
    """Closes each object, and moves bounds into descriptions, as Anthropic's own client does.

    A schema whose meaning would be lost by that goes as it is, for the server to take or refuse.
    """
    if _OPEN_OBJECT.search(bulk.as_json(schema)):
        return schema
    plain = {word: value for word, value in schema.items() if word != "$schema"}
    try:
        return dict(import_module("anthropic").transform_schema(plain))
    except (ValueError, TypeError, AttributeError, AssertionError, RecursionError):
        return schema
