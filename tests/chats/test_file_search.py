import pytest

from agents import db
from agents.chats.file_search import BLOCK_LENGTH, find_places
from agents.loop.file_tools import reading_tools
from agents.models import Attachment
from agents.models.attachment import PART_LENGTH
from tests.support.files import LEDGER, store_file


@pytest.fixture
def find(transactional_db):
    async def find(text, query, name="a.txt"):
        found = await find_places([await db.write(store_file, None, name, text)], query)
        assert all(text.startswith(place.text, place.offset) for place in found.places)
        return found

    return find


@pytest.mark.parametrize(
    ("text", "query", "first"),
    [
        ("Rent\nThe notice\n  period is ten days.\nEnd", '"NOTICE period"', "The notice\n  period"),
        ("第一行\n我们在上海讨论预算。", "上海预算", "我们在上海"),
        ("Tea\nMüller in Köln", "MU\u0308LLER", "Müller"),
        ("Tea\nMu\u0308ller in Bonn", "Müller", "Mu\u0308ller"),
        ("Tea\nDie Straße", "lange Straße", "Die Straße"),
        ("row 70\n" * 50 + "row 7.", "row 7", "row 7."),
        ("1x50\ncosts (1.50)", "(1.50)", "costs"),
        ("the rent is due\n" * 50 + "a kestrel", "where is the kestrel", "a kestrel"),
    ],
)
async def test_a_phrase_or_its_rarest_words_are_found(find, text, query, first):
    assert (await find(text, query)).places[0].text.startswith(first)


@pytest.mark.parametrize("query", ["absent", " ", '""', ".*"])
async def test_what_is_not_there_is_not_found(find, query):
    assert (await find("Tea,Jam", query)).count == 0


@pytest.mark.parametrize("edge", [BLOCK_LENGTH, PART_LENGTH])
@pytest.mark.parametrize("filling", ["字", "\n"])
async def test_a_match_across_an_edge_is_found_once(find, edge, filling):
    found = await find(f"{filling * (edge - 3)}kestrel{filling * 500}", "kestrel")

    assert (found.count, "kestrel" in found.places[0].text) == (1, True)


async def test_a_row_comes_with_the_head_of_its_own_table(find):
    letters = "| Row | A | B |\n| --- | --- | --- |"
    heads = [f"## Sheet: {n}\n\n{letters}\n| 1 | Item | {n} |" for n in ("Paid", "Owed")]
    rows = "| 2 | Jam | 1 |\n" * 9000
    sheets = [f"{head}\n{rows}| 3 | Tea | 4 |" for head in heads]
    on_a_page = "| Item | Left |\n| Tea | 2 |"

    found = await find("\n\n".join([*sheets, "Tea is no row here.", on_a_page]), "tea")

    assert [place.columns for place in found.places] == [*heads, "", on_a_page]


def test_many_matches_are_counted_and_can_be_paged(alice, chat, provider):
    alice.api.say(chat, attachments=[str(store_file(alice.user, "a.txt", LEDGER).pk)])
    later = {"query": "paid", "offset": LEDGER.index("\nEntry 30 ")}

    provider.next_call().use(("search_files", {"query": "paid"}), ("search_files", later))

    first, second = provider.next_call().results
    assert first.startswith("Places that match: 3000, of which 30 are shown.")
    assert second.splitlines()[3] == "Entry 30 is paid."


def test_a_teams_own_tool_keeps_its_name():
    names = [each.name for each in reading_tools(["read_file"])]

    assert names == ["read_attached_file", "search_files"]


@pytest.mark.parametrize("is_in_parts", [True, False])
def test_any_stretch_of_a_text_can_be_read_and_lists_load_none(transactional_db, is_in_parts):
    text = "".join(f"{n}😀" for n in range(150_000))
    if is_in_parts:
        store_file(None, "a.txt", text)
    else:
        Attachment.objects.create(name="a.txt", size=1, text=text)
    file = Attachment.objects.measured().get()

    for start, length in [(0, 5), (399_998, 5), (400_000, 9), (7, 900_000), (len(text) - 2, 9)]:
        assert file.read_text(start, length) == text[start : start + length]
    assert ("".join(file.text_pieces()), file.get_deferred_fields()) == (text, {"text"})
