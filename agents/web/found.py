"""A chat as it opens from a search result: at one message, in the version that holds it."""

from typing import Any
from uuid import UUID

from django.contrib.auth.models import User
from django.utils.html import escape, format_html_join
from django.utils.safestring import SafeString

from agents.chats import search
from agents.models import Conversation, Message, Run
from agents.runs.branching import leaf_under
from agents.runs.turns import runs_on_thread, turns_with
from agents.searching.query import Query
from agents.web.transcript import first_page_of, transcript


def message_in(shown: Conversation, message_id: str) -> Message | None:
    """Returns None for one that has been discarded since, so that its link still opens the chat."""
    sent = shown.messages.exclude(run__state=Run.State.HELD).select_related("run__question")
    try:
        return sent.filter(pk=UUID(message_id)).first()
    except ValueError:
        return None


def transcript_at(
    message: Message, shown: Conversation, user: User, query: Query
) -> dict[str, Any]:
    """Gives the turns from the message on, and the last ones. Any between are left for later.

    Another version is shown aside, to this reader alone, since a link must change nothing.
    """
    run_id, thread = message.run.question.run_id, runs_on_thread(shown)
    if is_aside := run_id not in thread:
        thread = runs_on_thread(shown, leaf=leaf_under(message.run))
    last = first_page_of(thread[::-1])[::-1]
    left_out = [] if run_id in last else thread[thread.index(run_id) : -len(last)]
    first = first_page_of(left_out)
    turns = turns_with(first + last)
    return transcript(shown, user, turns, is_aside=is_aside) | {
        "gap": (first[-1], turns[len(first)].question.pk) if first != left_out else None,
        "found": message,
        "found_words": " ".join(_words_to_mark(query, message)),
    }


def _words_to_mark(query: Query, message: Message) -> set[str]:
    """Returns the words as its turn spells them, so that the browser needs no rules of search."""
    question = message.run.question
    texts = Message.objects.filter(run=question.run_id).values_list("text", flat=True)
    names = search.file_names([question.pk])[question.pk]
    cut = (text[: search.MAX_INDEXED_LENGTH] for text in {*names, *texts})
    return {text[start:end] for text in cut for start, end in query.spans_in(text)}


def highlighted(text: str, query: str) -> SafeString:
    pieces, done = [], 0
    for start, end in Query(query).spans_in(text):
        pieces.append((text[done:start], text[start:end]))
        done = end
    return format_html_join("", "{}<mark>{}</mark>", pieces) + escape(text[done:])
