"""An agent that makes the same call and gets the same result is going round in circles."""

import json
from contextlib import suppress
from functools import lru_cache
from hashlib import sha256

from agents.models import Step

REPEATS = 3
# Calls that are further apart than this many rounds are no circle.
WITHIN_ROUNDS = 10
# Longer arguments are compared as they were written, since parsing them would hold up Stop.
PARSED_LENGTH = 2000


def repeated_calls(steps: list[Step]) -> list[Step]:
    """Returns the calls of an agent's latest round that two earlier rounds have made too."""
    *earlier, latest = _rounds_of_calls(steps)[-WITHIN_ROUNDS:]
    made = [set(map(_likeness, each)) for each in earlier]
    return [
        call
        for call in latest
        if call.state in {Step.State.DONE, Step.State.FAILED}
        and sum(_likeness(call) in each for each in made) >= REPEATS - 1
    ]


def fingerprint(call: Step) -> str:
    written = f"{call.name} {len(call.arguments) // PARSED_LENGTH} {_arguments(call)[:10_000]}"
    return sha256(written.encode(errors="replace")).hexdigest()[:16]


def _rounds_of_calls(steps: list[Step]) -> list[list[Step]]:
    """The last is empty if the agent has made a model call since its latest tools."""
    rounds: list[list[Step]] = [[]]
    for step in steps:
        if step.is_tool:
            rounds[-1].append(step)
        elif rounds[-1]:
            rounds.append([])
    return rounds


def _likeness(call: Step) -> tuple[str, ...]:
    return call.name, _arguments(call), call.result, str(call.images)


def _arguments(call: Step) -> str:
    return _in_order(call.arguments) if len(call.arguments) <= PARSED_LENGTH else call.arguments


@lru_cache(maxsize=512)
def _in_order(arguments: str) -> str:
    """Spacing, and the order of the names, make no other call."""
    with suppress(ValueError, RecursionError):
        return json.dumps(json.loads(arguments), sort_keys=True)
    return arguments
