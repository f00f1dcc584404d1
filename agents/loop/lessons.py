"""What a token's own calls have shown of a model, which holds for that token alone.

A client writes its whole request, and a refusal may quote any of it. What its calls show may
therefore be untrue of the model, and is never stored where other people's calls would follow it.
"""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import lru_cache

from agents.loop.targets import Target

# A lesson that is forgotten costs one more refused request.
MAX_KEPT = 4096


@dataclass
class Lessons:
    """Each field adds to the field of the same name in the model's row."""

    wire: str = ""
    refused_parameters: set[str] = field(default_factory=set)
    thinks_untagged: bool | None = None


def lessons_for(target: Target) -> Lessons:
    """Returns empty ones unless the call is a client's. Editing the provider starts afresh."""
    if not target.token_id:
        return Lessons()
    endpoint = target.endpoint
    served_by = endpoint.base_url, endpoint.preset.label, endpoint.wire
    return _kept_under((target.token_id, target.model, served_by))


@lru_cache(maxsize=MAX_KEPT)
def _kept_under(key: Hashable) -> Lessons:
    return Lessons()
