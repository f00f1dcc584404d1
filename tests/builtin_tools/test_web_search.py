import pytest

from agents.models import SearchService

SEARCH = ("web_search", {"query": "tea & 茶"})
SEARXNG = {"query": "tea", "results": [{"url": "https://a.test/", "title": "A", "content": "Hot"}]}
BLOCKED = {"unresponsive_engines": [["brave", "too many requests"], ["google", "CAPTCHA"]]}
PERPLEXITY = {"id": "1", "results": [{"url": "https://a.test/", "title": "A", "snippet": "Hot"}]}


@pytest.fixture
def configure(sam, witness, equip):
    equip("assistant", "web_search")

    def configure(kind="searxng", **fields):
        url = f"http://127.0.0.1:{witness.port}/"
        sam.site.submit("/admin/agents/searchservice/add/", kind=kind, base_url=url, **fields)
        assert SearchService.objects.exists()

    return configure


def test_searxng(configure, witness, result_of):
    configure()
    witness.answer_with(lambda call: call.reply(200, SEARXNG))

    assert result_of(SEARCH, answer="[See](https://a.test/)") == "A\nhttps://a.test/\nHot"

    assert witness.calls[0].path == "/search?q=tea+%26+%E8%8C%B6&format=json"
    assert result_of.run["sources"] == [{"title": "A", "url": "https://a.test/"}]


def test_results_count_although_some_engines_failed(configure, witness, result_of):
    configure()
    witness.answer_with(lambda call: call.reply(200, SEARXNG | BLOCKED))

    assert result_of(SEARCH) == "A\nhttps://a.test/\nHot"


def test_perplexity(configure, witness, result_of):
    configure("perplexity", api_key="pplx-secret")
    witness.answer_with(lambda call: call.reply(200, PERPLEXITY))

    assert result_of(SEARCH) == "A\nhttps://a.test/\nHot"

    [call] = witness.calls
    assert (call.path, call.body) == ("/search", {"query": "tea & 茶", "max_results": 8})
    assert call.headers["Authorization"] == "Bearer pplx-secret"


@pytest.mark.parametrize(
    ("status", "body", "words"),
    [
        (403, {}, "search.formats"),
        (500, {}, "HTTP 500"),
        (200, b"<html>", "did not answer as SearXNG"),
        (200, {"results": []}, "Nothing was found"),
        (200, {"results": [], "unresponsive_engines": []}, "Nothing was found"),
        (200, {"results": [], **BLOCKED}, "failed: brave (too many requests), google (CAPTCHA)."),
    ],
)
def test_a_failed_search_says_why(configure, witness, result_of, status, body, words):
    configure()
    witness.answer_with(lambda call: call.reply(status, body))

    assert words in result_of(SEARCH)


def test_a_source_is_linked_only_if_it_is_a_web_address(configure, witness, result_of, alice, chat):
    configure()
    hits = [{"url": "javascript:alert(1)", "title": "<b>Click</b>"}]
    witness.answer_with(lambda call: call.reply(200, {"results": hits}))

    result_of(SEARCH, answer="[javascript:alert(1)]")

    page = alice.site.get(f"/chats/{chat}").text
    assert ">&lt;b&gt;Click" in page
    assert 'href="javascript' not in page


def test_stop_hangs_up_on_the_search(configure, witness, alice, chat, provider):
    configure()
    run = alice.api.say(chat)
    provider.next_call().use(SEARCH)
    search = witness.next_call()

    alice.api.stop(run)

    search.wait_for_hang_up()
