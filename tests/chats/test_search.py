"""What a search finds, and where its results open."""

import re

import pytest
from django.db import connection

from agents.chats import listing, search
from agents.models import Attachment, Conversation, Member, Message, MessageTerms
from agents.runs.branching import Revise, select
from agents.runs.settling import settle
from agents.searching.query import Query
from tests.runs.test_transitions import WORKER, writing
from tests.support.long_chats import store_chat

# For each text, the searches that find it and those that do not.
CASES = {
    "在上海讨论预算": (
        ["上海预算", "预算 上海", "上海的预算", "讨论", "海"],
        ["上海预防", "北京预算", "上算", "海上", "上海讨预"],
    ),
    "海上的预测算法": (["预测"], ["上海预算", "预算"]),
    "Running the budget meetings": (
        ["runn", "budg", "meeti", "runs", "meet", "BUDGETS meeting", "budget, the!"],
        ["udget", "b", "budget pension", "runner"],
    ),
    "A theory of plan B": (["the", "theories", "b", "of a"], ["t", "they"]),
    "Müller's café in Łódź, Straße 12": (["muller", "MÜL", "cafe", "lodz", "strasse"], ["1"]),
    "Q3预算ok, Ｆｕｌｌ width": (["q3", "预算", "Q3预算", "ok", "full"], ["q4预算"]),
    "Бюджет на год": (["бюдж", "БЮДЖЕТ"], ["джет"]),
    "किताब पढ़ो": (["किताब", "किता"], ["ताब"]),
    "プロジェクトの来年の予算": (["プロジェクト予算", "予算"], ["プロクト"]),
    "서울에서 예산을 논의": (["서울 예산", "서울예산"], ["부산"]),
    "งบประมาณของบริษัท": (["งบประมาณ"], ["งบมา"]),
    "See https://a.test/some_path?x=1": (["path", "a.test"], ["'x':* | !y", '" OR NEAR(*', "\\"]),
    f"{'z' * 3000} {'字' * 3000}": (
        ["z" * 500, "字" * 500],
        ["".join(map(chr, range(20000, 20500)))],
    ),
}


def found(person, query, page=1):
    while batch := search.next_batch():
        search.store(batch)
    return listing.page_of(person.user, page, query=query).chats


def turn(chat, answer, run=None):
    run, draft = writing(chat, answer, run)
    settle(run.pk, WORKER, [draft], None)
    return run


def edit(run, question, answer):
    return turn(run.conversation, answer, Revise(run.user, run.pk, question).accept(WORKER))


@pytest.fixture
def empty_chat(alice, assistant):
    return Conversation.objects.create(owner=alice.user, agent=assistant, title="Plans")


@pytest.fixture
def read(client):
    def read(person, path, **query):
        client.force_login(person.user)
        return client.get(path, query, headers={"Host": "localhost"}).text

    return read


def test_the_database_and_a_title_find_the_same(alice):
    chats = {text: store_chat(alice.user, turns=1, answer=text) for text in CASES}
    Conversation.objects.update(title="")

    for text, (finding, missing) in CASES.items():
        queries = [*finding, *missing]
        assert [query for query in queries if chats[text] in found(alice, query)] == finding
        assert [query for query in queries if Query(query).matches(text)] == finding


@pytest.mark.parametrize("query", ["上海预算", "CAFE meeti", "afé", "c++"])
def test_a_title_is_found_by_its_words_or_by_any_part(alice, empty_chat, query):
    Conversation.objects.update(title="在上海讨论预算: meetings at the Café, C++")

    assert found(alice, query) == [empty_chat]


def test_a_file_is_found_by_any_word_of_its_name(alice, bob):
    question = store_chat(alice.user, turns=1).messages.get(role="user")
    for name in ("Q3_budget-final.xlsx", "TeamOffsite2024.pdf"):
        question.attachments.add(Attachment.objects.create(name=name, size=1))

    for query in ("budget", "Q3_budget-final.xlsx", "xlsx next", "offsite 2024", "teamoff"):
        assert [chat.message_id for chat in found(alice, query)] == [question.pk]
    assert found(alice, "budget")[0].excerpt == "Q3_budget-final.xlsx · What next, 0?"
    assert found(bob, "budget") == []


def test_only_listed_chats_are_found_a_page_at_a_time(alice, walt, sam, monkeypatch):
    monkeypatch.setattr(listing, "PAGE_SIZE", 2)
    chats = [store_chat(alice.user, turns=2) for _ in range(3)]
    Member.objects.create(conversation=chats[0], user=walt.user, role="watch")

    assert [found(alice, "answer", page) for page in (1, 2)] == [chats[:0:-1], chats[:1]]
    assert (found(walt, "answer"), found(sam, "answer")) == (chats[:1], [])


def test_a_match_in_the_thread_on_show_comes_before_one_in_another_version(alice, empty_chat):
    first = turn(empty_chat, "pears")
    second = edit(first, "Ask again for pears", "plums")

    assert found(alice, "pears")[0].message_id == second.question_id
    select(alice.user, first.pk)
    assert found(alice, "pears")[0].message_id == first.question_id
    assert found(alice, "plums")[0].message_id == second.messages.get(role="assistant").pk


def test_what_an_earlier_release_indexed_is_indexed_again(alice):
    chat = store_chat(alice.user, turns=30, answer="Meetings")
    rows = (MessageTerms(message=each, terms=each.text.lower()) for each in Message.objects.all())
    MessageTerms.objects.bulk_create(rows)
    Message.objects.update(is_indexed=True)

    assert found(alice, "meeti") == [chat]
    assert search.hits(Query("meeti")).count() == 30
    chat.delete()
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("SELECT * FROM agents_message_index('meet*')")
            assert cursor.fetchall() == []


def test_a_result_is_highlighted_and_names_its_message(alice):
    answer = f"{'Filler words. ' * 40}<b>Budgets</b> 在**上海**讨论预算. {'More. ' * 40}"
    chat = store_chat(alice.user, turns=1, answer=answer)

    [result] = alice.api.ok("GET", "/api/conversations?q=budg 上海预算")["conversations"]
    html = alice.site.get("/chats?q=budg 上海预算").text

    assert result["messageId"] == str(chat.leaf_id)
    assert re.fullmatch(r"…(Filler|words).*<b>Budgets</b>.*…", result["excerpt"])
    assert (
        "&lt;b&gt;<mark>Budgets</mark>&lt;/b&gt; 在<mark>上海</mark>讨论<mark>预算</mark>" in html
    )
    assert f"/chats/{chat.pk}?message={chat.leaf_id}&amp;q=budg%20" in html
    assert "A <mark>stored</mark> chat" in alice.site.get("/chats?q=stor").text


def test_a_search_says_when_the_index_is_behind(alice, read, monkeypatch):
    monkeypatch.setattr("agents.chats.finding.CATCH_UP_SECONDS", 0)

    assert "still being made ready" in read(alice, "/chats", q="anything")


def test_another_version_is_read_without_changing_the_chat(alice, walt, empty_chat, read):
    Member.objects.create(conversation=empty_chat, user=walt.user, role="watch")
    first = turn(empty_chat, "pears")
    turn(empty_chat, "and perry")
    edit(first, "Something else", "plums")
    before = Conversation.objects.values().get()

    pages = [
        read(each, f"/chats/{empty_chat.pk}", message=first.question_id) for each in (alice, walt)
    ]

    for html in pages:
        assert ("and perry" in html, "plums" in html, "Regenerate" in html) == (True, False, False)
    assert ["Carry on with" in html for html in pages] == [True, False]
    assert Conversation.objects.values().get() == before


def test_a_link_to_no_message_of_the_chat_opens_it_at_its_end(alice, bob, read):
    chat, other = store_chat(alice.user, turns=1), store_chat(bob.user, 1, answer="A secret")

    for message in (other.leaf_id, "nonsense"):
        html = read(alice, f"/chats/{chat.pk}", message=message, q="secret")
        assert ("An answer." in html, "A secret" in html, "data-found" in html) == (1, 0, 0)
