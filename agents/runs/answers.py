"""A person's answer to a tool's question."""

import math
import re
from collections.abc import Callable, Mapping
from datetime import date, datetime
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from pydantic import AnyUrl

from agents import broadcast, db
from agents.errors import Refusal
from agents.llm.events import storable
from agents.models import Run, Step
from agents.models.base import as_uuid
from agents.models.run import lock_runs
from agents.tools.questions import Action, Blank, Question
from agents.wording import Wording, joined

MAX_TEXT_LENGTH = 10_000
# Beyond it, a server in JavaScript would read another number.
MAX_NUMBER = 2**53 - 1

Given = Callable[[Question], Mapping[str, object]]


def _is_email(text: str) -> bool:
    validate_email(text)
    return True


_DATE = r"\d{4}-\d\d-\d\d"
_TIME = r"T\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)"
_FORMATS: dict[str, tuple[Callable[[str], object], Wording]] = {
    "email": (_is_email, Wording("Enter an email address.")),
    "uri": (AnyUrl, Wording("Enter a whole address, such as https://example.org.")),
    "date": (
        lambda text: re.fullmatch(_DATE, text) and date.fromisoformat(text),
        Wording("Enter a date, such as 2030-01-31."),
    ),
    "date-time": (
        lambda text: re.fullmatch(_DATE + _TIME, text) and datetime.fromisoformat(text),
        Wording("Enter a date and time, such as 2030-01-31T09:30:00Z."),
    ),
}


def own_run(user: User, run_id: object) -> Run:
    """Only the run's own user sees and answers a question, since the tool acts in their name."""
    return Run.objects.joined_by(user).filter(user=user).find(run_id)


def waiting_in(user: User, run_id: object) -> list[Step]:
    run = own_run(user, run_id)
    return list(run.steps.filter(question__isnull=False, ended_at=None))


async def answer(
    user: User, run_id: object, question_id: object, action: Action, given: Given
) -> None:
    """`given` reads the values for the question. They are checked away from the one writer."""
    run, pk = await db.read(own_run, user, run_id), str(as_uuid(question_id, "question"))
    content = await db.read(_content_for, run, pk, given) if action == "accept" else None
    await db.write(_store, run, {"id": pk, "action": action, "content": content})


def _asking(run: Run, question_id: str) -> QuerySet[Step]:
    at_work = run.steps.filter(run__state=Run.State.RUNNING, ended_at=None)
    return at_work.filter(question__id=question_id).exclude(decision=Step.Decision.SKIPPED)


def _content_for(run: Run, question_id: str, given: Given) -> dict[str, object] | None:
    if not (step := _asking(run, question_id).first()):
        return None
    question = Question.model_validate(step.question)
    content = checked(question, given(question))
    return None if question.url else content


@transaction.atomic
def _store(run: Run, answer: dict[str, Any]) -> None:
    """The first answer stands. The same action may be sent again, as after a lost reply."""
    lock_runs([run.pk])
    earlier = run.steps.filter(answer__id=answer["id"]).values_list("answer", flat=True).first()
    if earlier and earlier["action"] == answer["action"]:
        return
    if earlier or not _asking(run, answer["id"]).update(answer=answer):
        message = Wording("That question is no longer waiting for an answer.")
        raise Refusal(409, "not_awaiting_answer", message)
    Run.objects.filter(pk=run.pk).update(watched_at=timezone.now())
    broadcast.step_decided(run.worker, run.pk)


def checked(question: Question, given: Mapping[str, object]) -> dict[str, object]:
    """A field that is left out takes its default. One that is None is sent without a value."""
    unknown = sorted(given.keys() - {blank.name for blank in question.fields})
    faults = [(storable(name[:100]), Wording("There is no such field.")) for name in unknown]
    content = {}
    for blank in question.fields:
        value = given.get(blank.name, blank.default)
        if fault := _fault_of(blank, value):
            faults.append((blank.title, fault))
        elif value is not None:
            content[blank.name] = value
    if faults:
        each = (Wording("{field}: {fault}", field=name, fault=fault) for name, fault in faults[:5])
        raise Refusal(422, "invalid_answer", joined(" ", each))
    return content


def _fault_of(blank: Blank, value: object) -> Wording | None:
    if value is None:
        return Wording("This one is needed.") if blank.required else None
    allowed = [choice.value for choice in blank.choices]
    match blank.kind, value:
        case "boolean", bool():
            return None
        case "boolean", _:
            return Wording("Answer true or false.")
        case "choice", str() | int() | float() if value in allowed and not isinstance(value, bool):
            return None
        case "choices", list() as taken if all(each in allowed for each in taken):
            return _fault_of_choices(blank, taken)
        case (("choice" | "choices"), _):
            return Wording("Choose from the list.")
        case "text", str() as text if storable(text) == text:
            return _fault_of_text(blank, text)
        case "text", _:
            return Wording("Enter some text.")
    return _fault_of_number(blank, value)


def _fault_of_choices(blank: Blank, taken: list[str]) -> Wording | None:
    if len(set(taken)) < len(taken):
        return Wording("Choose each only once.")
    if len(taken) < (blank.minimum or 0):
        return Wording("Choose at least {limit}.", limit=blank.minimum)
    if blank.maximum is not None and len(taken) > blank.maximum:
        return Wording("Choose at most {limit}.", limit=blank.maximum)
    return None


def _fault_of_text(blank: Blank, text: str) -> Wording | None:
    longest = min(MAX_TEXT_LENGTH, math.inf if blank.maximum is None else blank.maximum)
    if len(text) < (blank.minimum or 0):
        return Wording("Use at least {limit:,} characters.", limit=blank.minimum)
    if len(text) > longest:
        return Wording("Use at most {limit:,} characters.", limit=longest)
    if not blank.format:
        return None
    is_valid, advice = _FORMATS[blank.format]
    try:
        return None if is_valid(text) else advice
    except (ValueError, ValidationError):
        return advice


def _fault_of_number(blank: Blank, value: object) -> Wording | None:
    if isinstance(value, bool) or not isinstance(value, int | float) or value != value:
        return Wording("Enter a number.")
    lowest = -MAX_NUMBER if blank.minimum is None else blank.minimum
    highest = MAX_NUMBER if blank.maximum is None else blank.maximum
    if value < lowest:
        return Wording("Enter {limit} or more.", limit=lowest)
    if value > highest:
        return Wording("Enter {limit} or less.", limit=highest)
    if blank.kind == "integer" and value != int(value):
        return Wording("Enter a whole number.")
    return None
