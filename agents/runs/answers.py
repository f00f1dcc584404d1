"""A person's answer to a tool's question."""

import math
import re
from collections.abc import Callable, Mapping
from datetime import date, datetime
from uuid import UUID

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from pydantic import AnyUrl

from agents import broadcast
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


@transaction.atomic
def answer(user: User, run_id: object, question_id: object, action: Action, given: Given) -> None:
    """`given` reads the values for the question. The same answer may be given twice."""
    run, pk = own_run(user, run_id), as_uuid(question_id, "question")
    lock_runs([run.pk])
    step = run.steps.filter(Q(question__id=str(pk)) | Q(answer__id=str(pk))).first()
    if step and step.answer and step.answer["id"] == str(pk):
        if step.answer["action"] == action:
            return
    elif step and _store(step, pk, action, given):
        Run.objects.filter(pk=run.pk).update(watched_at=timezone.now())
        broadcast.step_decided(run.worker, run.pk)
        return
    raise Refusal(409, "not_awaiting_answer", "That question is no longer waiting for an answer.")


def _store(step: Step, pk: UUID, action: Action, given: Given) -> bool:
    waiting = Step.objects.filter(pk=step.pk, run__state=Run.State.RUNNING, ended_at=None)
    waiting = waiting.exclude(decision=Step.Decision.SKIPPED)
    if not waiting.exists():
        return False
    question = Question.model_validate(step.question)
    content = checked(question, given(question)) if action == "accept" else None
    sent = None if question.url else content
    return bool(waiting.update(answer={"id": str(pk), "action": action, "content": sent}))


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
