"""What a server may ask, whose question it is, and which answers are taken."""

import asyncio
from contextlib import suppress

import pytest
from django.http import QueryDict
from mcp.types import ElicitRequestFormParams, ElicitRequestURLParams

from agents.errors import Refusal, ToolError
from agents.runs.answers import checked
from agents.tools import mcp_questions
from agents.tools.mcp_address import McpAddress
from agents.tools.mcp_forms import read_question
from agents.tools.questions import Answer, Respondent, respondent_of_call
from agents.web.questions import values_in

BOX = McpAddress("box", ("box",), secrets={"API_KEY": "very-secret"})
TEXT = {"type": "string"}
TITLED = [{"const": "a", "title": "Apple"}, {"const": "b", "title": "Banana"}]
SEVERAL = {"type": "array", "items": {"anyOf": TITLED}}


def params(message="Well?", required=(), **properties):
    schema = {"type": "object", "properties": properties, "required": [*required]}
    return ElicitRequestFormParams(message=message, requested_schema=schema)


@pytest.mark.parametrize(
    ("field", "good", "bad"),
    [
        (TEXT, ["", "茶"], [1, ["a"], "\0", "a" * 10_001]),
        (TEXT | {"minLength": 2, "maxLength": 3}, ["ab", "abc"], ["a", "abcd"]),
        (TEXT | {"format": "email"}, ["a@b.org"], ["a@", ""]),
        (TEXT | {"format": "uri"}, ["https://a.test", "urn:isbn:1"], ["a.test"]),
        (TEXT | {"format": "date"}, ["2028-02-29"], ["2027-02-29", "20280229"]),
        (TEXT | {"format": "date-time"}, ["2028-01-01T09:00:00.000Z"], ["2028-01-01T09:00:00"]),
        ({"type": "number", "minimum": 0, "maximum": 1}, [0, 0.5], [-1, 2, "1", float("nan")]),
        ({"type": "integer"}, [0, -7], [1.5, True, 10**400, float("inf")]),
        ({"type": "boolean"}, [True, False], [0, "true"]),
        (TEXT | {"enum": ["a", "b"]}, ["b"], ["c", ["a"]]),
        (TEXT | {"enum": ["a"], "enumNames": ["Apple"]}, ["a"], ["Apple"]),
        (TEXT | {"oneOf": TITLED}, ["a"], ["Apple"]),
        ({"type": "integer", "enum": [1, 2]}, [1], [True, 3]),
        ({"type": "array", "items": {"enum": ["a"]}}, [[], ["a"]], ["a", ["b"], [{}], ["a", "a"]]),
        (SEVERAL | {"minItems": 1, "maxItems": 1}, [["b"]], [[], ["a", "b"]]),
        ({"anyOf": [TEXT, {"type": "null"}]}, ["a"], [1]),
    ],
)
def test_each_kind_of_field_takes_only_its_own_values(field, good, bad):
    question = read_question(BOX, params(required=["it"], it=field | {"title": "It"}))

    for value in good:
        assert checked(question, {"it": value}) == {"it": value}
    for value in [*bad, None]:
        with pytest.raises(Refusal, match=r"^It: "):
            checked(question, {"it": value})
    with pytest.raises(Refusal, match="other: There is no such field"):
        checked(question, {"it": good[0], "other": 1})


def test_the_pages_form_is_read_by_the_places_of_fields_and_choices():
    fields = {
        "lines": TEXT,
        "cleared": TEXT | {"default": "Was"},
        "skipped": TEXT | {"format": "email"},
        "whole": {"type": "integer"},
        "part": {"type": "number"},
        "unticked": {"type": "boolean", "default": True},
        "one": TEXT | {"oneOf": TITLED},
        "several": SEVERAL,
        "none": SEVERAL | {"default": ["a"]},
    }
    question = read_question(BOX, params(**fields))
    posted = "field-0=a%0D%0Ab&field-1=&field-3=3&field-4=1.5&field-6=1&field-7=0&field-7=1"

    assert checked(question, values_in(QueryDict(posted), question)) == {
        **{"lines": "a\nb", "cleared": "", "whole": 3, "part": 1.5, "unticked": False},
        **{"one": "b", "several": ["a", "b"], "none": []},
    }
    assert checked(question, {}) == {"cleared": "Was", "unticked": True, "none": ["a"]}
    with pytest.raises(Refusal, match=r"whole: Enter a number. one: Choose .* several: Choose"):
        checked(question, values_in(QueryDict("field-3=inf&field-6=9&field-7=9"), question))


def visit(url):
    return ElicitRequestURLParams(message="Go", url=url)


@pytest.mark.parametrize(
    ("asked", "why"),
    [
        (params("a" * 10_001), "over 10,000 characters"),
        (params(it={"type": "object"}), "may only be"),
        (params(it={"type": "array", "items": TEXT}), "may only be"),
        (params(it={"type": "number", "minimum": "low"}), "may only be"),
        (params(it=TEXT | {"title": 1}), "may only be"),
        (params(**{f"f{n}": TEXT for n in range(51)}), "over 50 fields"),
        (params(it=TEXT | {"enum": [*map(str, range(501))]}), "over 500 choices"),
        (params(it=TEXT | {"description": "a" * 100_000}), "over 100,000 characters"),
        (visit("file:///notes"), "not a valid"),
        (visit("https://bank.test@other.test/"), "holds a username"),
        (visit("https://a.test/?k=very-secret"), "secrets"),
        (visit("https://a.test/" + "a" * 8000), "over 8,000"),
    ],
)
def test_a_question_that_cannot_be_shown_as_it_was_meant_is_refused(asked, why):
    with pytest.raises(ToolError, match=why):
        read_question(BOX, asked)


def test_no_secret_of_the_server_is_shown_in_its_question():
    field = TEXT | dict.fromkeys(["title", "description", "default"], "very-secret")

    assert "very-secret" not in str(read_question(BOX, params("Is it very-secret?", it=field)))


class Caller:
    """A call in flight on a session whose server's questions name no call."""

    def __init__(self, questions, identity):
        self.asked, self.answers = asyncio.Queue(), asyncio.Queue()
        self.finished = asyncio.Event()
        self.task = asyncio.create_task(self._call(questions, identity))

    async def _call(self, questions, identity):
        respondent_of_call.set(Respondent(identity, self._ask, hash(identity)))
        with questions.of_call():
            await self.finished.wait()

    async def _ask(self, question):
        self.asked.put_nowait(question)
        return await self.answers.get()

    async def end(self, *, is_cancelled=False):
        await asyncio.sleep(0)
        self.task.cancel() if is_cancelled else self.finished.set()
        with suppress(asyncio.CancelledError):
            await self.task


async def test_nobody_is_asked_while_the_server_may_be_at_work_on_anothers_cancelled_call():
    questions = mcp_questions.Questions(BOX)
    assert (await questions.answer(None, params())).message == mcp_questions.NOBODY
    bob = Caller(questions, "bob")
    await Caller(questions, "alice").end(is_cancelled=True)

    assert (await questions.answer(None, params())).message == mcp_questions.UNKNOWN_CALLER
    assert bob.asked.empty()
    await bob.end()


async def test_a_question_just_after_anothers_call_has_returned_is_put_to_nobody(monkeypatch):
    questions = mcp_questions.Questions(BOX)
    await Caller(questions, "alice").end()
    bob = Caller(questions, "bob")
    bob.answers.put_nowait(Answer(action="decline"))
    await asyncio.sleep(0)

    assert (await questions.answer(None, params())).message == mcp_questions.UNKNOWN_CALLER
    monkeypatch.setattr(mcp_questions, "LATE_SECONDS", 0)
    assert (await questions.answer(None, params())).action == "decline"
    await bob.end()


async def test_a_question_moves_to_a_persons_other_call_if_the_first_finishes_and_is_limited():
    questions = mcp_questions.Questions(BOX)
    first, second = Caller(questions, "alice"), Caller(questions, "alice")
    asking = asyncio.create_task(questions.answer(None, params()))
    question = await first.asked.get()

    await first.end()

    assert await second.asked.get() == question
    for _ in range(mcp_questions.MAX_QUESTIONS_OF_CALL):
        second.answers.put_nowait(Answer(action="decline"))
        assert (await asking).action == "decline"
        asking = questions.answer(None, params())
    assert "at most 20 questions" in (await asking).message
    await second.end()
