"""Search, filing and paging."""

from django.db import connection
from django.test.utils import CaptureQueriesContext

from agents.chats import listing
from agents.models import Conversation
from agents.runs.settling import settle
from agents.web.sidebar import sidebar_context
from tests.runs.test_transitions import WORKER, writing


def listed(api, **query):
    return api.ok("GET", "/api/conversations", params=query)["conversations"]


def test_chats_are_found_by_their_words_in_english_and_chinese(alice, bob, provider):
    answers = {"One": "Book holidays at the café.", "Two": "员工每年有十五天带薪年假，猫除外。"}
    provider.answer_with(lambda call: call.say(answers[call.messages[0][1]]).finish())
    for question in answers:
        alice.api.ended(alice.api.say(alice.api.new_conversation(), question))
    queries = {
        "booking holiday": ["One"],
        "CAFE": ["One"],
        "年假": ["Two"],
        "猫": ["Two"],
        "tw": ["Two"],
    }
    queries |= {"holiday pension": [], '" OR NEAR(*': [], "%": []}

    assert {q: [chat["title"] for chat in listed(alice.api, q=q)] for q in queries} == queries
    assert "Book <mark>holidays</mark>" in alice.site.get("/chats?q=holiday").text
    assert listed(bob.api, q="holiday") == []
    Conversation.objects.all().delete()
    assert listed(alice.api, q="holiday") == []


def test_pinning_and_archiving_are_each_persons_own(alice, tess, chat):
    path = f"/api/conversations/{chat}"
    alice.api.ok("PUT", f"{path}/members/tess", json={"role": "watch"})

    alice.api.ok("PATCH", path, json={"place": "archived", "title": "Plans"})
    tess.api.ok("PATCH", path, json={"place": "pinned"})

    assert (listed(alice.api), len(listed(alice.api, archived=True))) == ([], 1)
    assert len(listed(alice.api, q="plans")) == 1
    assert [len(part) for part in listing.at_hand(tess.user)] == [1, 0]
    assert alice.api.ok("PATCH", path, json={"place": None})["place"] is None


def test_long_lists_and_chats_page_in_with_no_more_queries(alice, assistant, client, monkeypatch):
    monkeypatch.setattr("agents.web.transcript.TURNS_PER_PAGE", 10)
    chat = Conversation.objects.create(owner=alice.user, agent=assistant)
    client.force_login(alice.user)

    def queries_with(more):
        for number in more:
            Conversation.objects.create(owner=alice.user, agent=assistant)
            run, draft = writing(chat, f"answer {number}")
            settle(run.pk, WORKER, [draft], None)
        with CaptureQueriesContext(connection) as queries:
            html = client.get(f"/chats/{chat.pk}", headers={"Host": "localhost"}).text
            sidebar_context(alice.user), listing.page_of(alice.user)
        return len(queries), html.count("<article")

    (few, shown), (many, shown_of_many) = queries_with(range(2)), queries_with(range(2, 52))

    assert (shown, shown_of_many) == (2, 10)
    assert many <= few
    assert [len(listed(alice.api, page=page)) for page in (1, 2)] == [50, 3]
    texts, query = [], {"limit": 20}
    while query:
        page = alice.api.ok("GET", f"/api/conversations/{chat.pk}", params=query)
        texts[:0] = [message["text"] for message in page["messages"][1::2]]
        query = page["earlier"] and query | {"before": page["earlier"]}
    assert texts == [f"answer {number}" for number in range(52)]
