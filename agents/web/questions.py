"""Takes the answer to a tool's question from the form in the chat."""

from contextlib import suppress
from functools import partial
from typing import cast, get_args
from uuid import UUID

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse, QueryDict

from agents.errors import Refusal
from agents.runs import answers
from agents.tools.questions import Action, Blank, Question
from agents.web.access import action


@action
async def answer(request: HttpRequest, user: User, pk: UUID, question_id: UUID) -> HttpResponse:
    if (chosen := request.POST.get("action", "accept")) not in get_args(Action):
        raise Refusal(422, "invalid_request", "Accept, decline or cancel the question.")
    given = partial(values_in, request.POST)
    await answers.answer(user, pk, question_id, cast(Action, chosen), given)
    return HttpResponse(status=204)


def values_in(posted: QueryDict, question: Question) -> dict[str, object]:
    """Fields and choices go by their places, so that no name of a server's reaches the markup."""
    return {
        blank.name: _value_of(blank, posted.getlist(f"field-{place}"))
        for place, blank in enumerate(question.fields)
    }


def _value_of(blank: Blank, texts: list[str]) -> object:
    """What cannot be read is passed on as it is, to be refused with the other faults."""
    text = texts[0] if texts else ""
    choices = {str(place): choice.value for place, choice in enumerate(blank.choices)}
    if blank.kind == "boolean":
        return bool(text)
    if not text:
        return _emptied(blank)
    if blank.kind == "choices":
        return [choices.get(each) for each in texts]
    if blank.kind == "choice":
        return choices.get(text, texts)
    if blank.kind == "text":
        return text.strip() if blank.format else text.replace("\r\n", "\n")
    with suppress(ValueError, OverflowError):
        number = float(text)
        return int(number) if number == int(number) else number
    return text


def _emptied(blank: Blank) -> object:
    """A default that was cleared is sent as empty, or the server would put it back."""
    if blank.kind == "choices" and (blank.required or (blank.default and not blank.minimum)):
        return []
    may_be_empty = not (blank.required or blank.minimum or blank.format)
    return "" if blank.kind == "text" and blank.default and may_be_empty else None
