"""Whatever can be stored is exported in a form that imports again."""

import json
from decimal import Decimal
from uuid import uuid4

from django.conf import settings as django_settings
from django.core.files.base import ContentFile
from django.db import transaction
from django.utils import timezone
from hypothesis import HealthCheck, Phase, example, given, settings
from hypothesis import strategies as st

from agents.documents.reading import MAX_TEXT_LENGTH
from agents.models import Attachment, Conversation, Member, Message, Run, Step, TextPart
from agents.models.agent import MAX_DEPTH
from agents.transfer import limits
from agents.transfer.as_json import as_json
from tests.transfer.test_routes import with_numbered_ids

TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1).filter(str.strip)
# Each turn has the number of the one that it follows, a question, answers, files and nested agents.
TURNS = st.lists(
    st.tuples(
        st.integers(0, 9),
        TEXT,
        st.lists(TEXT, min_size=1, max_size=2),
        st.lists(st.binary(max_size=9), max_size=2),
        st.integers(0, 2),
    ),
    max_size=6,
)


def store_turn(chat, parent, text, answers, files, depth):
    question = Message(conversation=chat, parent=parent, role="user", text=text, run_id=uuid4())
    ended = {"agent_id": "assistant", "state": "done", "ended_at": timezone.now()}
    for answer in answers:  # All but the last were retried.
        run = Run.objects.create(
            conversation=chat, question=question, user=chat.owner, worker=uuid4(), **ended
        )
        above = None
        for position in range(depth):
            call = {"kind": "tool", "call_id": "a", "result": answer, "arguments": text}
            above = Step.objects.create(run=run, position=position, parent=above, **call, **ended)
        step = Step.objects.create(run=run, position=depth, kind="model", name="m", **ended)
        question.run = run
        question.save()
        end = Message.objects.create(
            conversation=chat, parent=question, run=run, step=step, role="assistant", text=answer
        )
    for data in files:
        file = Attachment(conversation=chat, name="a.txt", size=len(data), notes=[text])
        file.file, parts = ContentFile(data, "a"), file.set_text(text * len(data))
        file.save()
        TextPart.objects.bulk_create(parts)
        question.attachments.add(file)
    return end


def exported(user):
    return b"".join(as_json(Conversation.objects.filter(owner=user), user))


def check_round_trip(user, load, turns):
    Conversation.objects.all().delete()
    with transaction.atomic():
        chat, ends = Conversation.objects.create(owner=user, agent_id="assistant"), [None]
        for number, *turn in turns:
            ends.append(store_turn(chat, ends[number % len(ends)], *turn))
        Conversation.objects.update(leaf=ends[-1])
    before = exported(user)
    assert load(before).added_messages == 0
    Conversation.objects.all().delete()

    outcome = load(before)

    assert (outcome.imported, outcome.skipped, outcome.left_out) == (1, [], {})
    assert with_numbered_ids(json.loads(exported(user))) == with_numbered_ids(json.loads(before))
    assert load(before).added_messages == 0
    return before


@settings(
    max_examples=15,
    deadline=None,
    database=None,
    phases=[Phase.explicit, Phase.generate],  # Shrinking would take minutes.
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
@given(turns=TURNS)
@example(turns=[(0, "Deep", ["Done"], [], MAX_DEPTH + 1)])
@example(turns=[(0, '深"\n' * 20_000, ["Read"], [bytes(15)], 0)])
@example(turns=[(0, "Same", ["Same"], [], 0)] * 3)
def test_any_chat_comes_back_the_same(alice, load, turns):
    check_round_trip(alice.user, load, turns)


def test_a_shared_chat_that_was_steered_and_has_a_queue_imports_again(
    alice, bob, chat, answering, provider, load
):
    Member.objects.create(conversation_id=chat, user=bob.user, role="take_part")
    steered = bob.api.say(chat, "Rather this", whenBusy="interrupt")
    provider.next_call().say("Very well")
    alice.api.received(steered, "Very well")
    bob.api.say(chat, "And then", whenBusy="queue")
    alice.api.stop(steered)
    dearest = Decimal("999999.999999")
    sources = [{"title": "Lease", "url": "", "passage": "Rent is due.", "is_used": True}]
    Step.objects.update(input_price=dearest, sources=sources)
    export, shown = exported(alice.user), alice.api.messages(chat)
    assert b'"isUsed":true' in export
    assert load(export).added_messages == 0
    Conversation.objects.all().delete()

    outcome = load(export)

    assert (outcome.skipped, outcome.left_out) == ([], {"queued_messages": 1})
    assert alice.api.messages(outcome.conversation_ids[0]) == shown
    assert Message.objects.get(text="Rather this").author == "bob (imported)"
    assert list(Step.objects.values_list("input_price", "sources")) == [(dearest, sources)] * 2


def test_no_limit_is_on_a_chat_as_a_whole(alice, load, monkeypatch):
    monkeypatch.setattr(limits, "MAX_RECORD_BYTES", 20_000)
    monkeypatch.setattr(limits, "MAX_VALUES", 200)
    turns = [(-1, "L", ["," * 5000], [bytes(7000)], 0)] * 25
    assert len(check_round_trip(alice.user, load, turns)) > 500_000


def test_the_largest_file_with_the_longest_text_fits_in_a_record():
    longest_escape = len(r"\u001f")
    text, data = MAX_TEXT_LENGTH * longest_escape, django_settings.MAX_UPLOAD_BYTES * 4 / 3
    assert text + data < limits.MAX_RECORD_BYTES
