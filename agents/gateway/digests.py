"""Digests by which a history is known again, although its client has changed it a little.

They leave out what clients do change: instructions, whitespace, reasoning, reminders, images, the
ids of calls, and old arguments and results. Each begins with the token, so none matches another's.
"""

import hashlib
import json
from collections.abc import Sequence
from uuid import UUID

from agents.gateway.wrappers import gist
from agents.llm.dialect import IMAGES, ChatMessage

LENGTH = 32
# A reply of this many characters is known without its history, which a client may have shortened.
TELLING_LENGTH = 100


def digest_of(*parts: object) -> str:
    """The parts may be many images, and joining them would hold Python's lock throughout."""
    digest = hashlib.sha256()
    for part in parts:
        digest.update((part if isinstance(part, str) else str(part)).encode())
        digest.update(b"\0")
    return digest.hexdigest()[:LENGTH]


def history_digests(token_id: UUID, messages: Sequence[ChatMessage]) -> list[str]:
    """Returns the digest of what precedes each message, and then that of them all."""
    so_far, speaker = hashlib.sha256(token_id.bytes), ""
    digests = [so_far.hexdigest()[:LENGTH]]
    for message in messages:
        role = message["role"]
        if calls := message.get("tool_calls"):
            said = " ".join(call["function"]["name"] for call in calls)
        else:
            said = "result" if role == "tool" else gist(message)
        # It is the same whether or not a client joins two messages of one role.
        if said and role != speaker:
            so_far.update(f"\0{role}\0".encode())
            speaker = role
        so_far.update(said.encode())
        digests.append(so_far.hexdigest()[:LENGTH])
    return digests


def reply_digest(token_id: UUID | None, history_digest: str, reply: ChatMessage) -> str:
    if calls := [call["function"] for call in reply.get("tool_calls", ())]:
        return digest_of(history_digest, *((c["name"], _as_parsed(c["arguments"])) for c in calls))
    said = gist(reply)
    return digest_of(token_id if len(said) >= TELLING_LENGTH else history_digest, said)


def exact_digest(messages: Sequence[ChatMessage], instructions: str) -> str:
    """Covers the texts and images to the letter."""
    parts = (part for each in messages for part in (each["content"], *each.get(IMAGES, ())))
    return digest_of(instructions, *parts)


def _as_parsed(arguments: str) -> str:
    """Most clients parse a call's arguments, and write them again in their own way."""
    try:
        return json.dumps(json.loads(arguments.strip() or "{}", parse_int=float), sort_keys=True)
    except (ValueError, RecursionError):
        return arguments
