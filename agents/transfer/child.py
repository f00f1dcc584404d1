"""The way into an import's own process, which sets Django up before it imports any model."""

import pickle
from typing import Any

import django

from agents.errors import Refusal


def call(request: bytes) -> tuple[Any, tuple[int, str, str] | None]:
    """A refusal is returned as its parts, since an exception does not leave the child whole."""
    django.setup()
    function, arguments = pickle.loads(request)  # noqa: S301  Our own parent wrote it.
    try:
        return function(*arguments), None
    except Refusal as refusal:
        return None, (refusal.status, refusal.code, refusal.message)
