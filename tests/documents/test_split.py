import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.documents.passages import GAP, PASSAGE_LENGTH, in_context


@given(st.lists(st.tuples(st.integers(1, 400), st.sampled_from([" ", "\n", "。", ". ", "\n\n"]))))
def test_passages_are_bounded_and_lose_no_word(shape):
    words = [f"<{number}{'x' * length}>" for number, (length, _) in enumerate(shape)]

    text = "".join(word + gap for word, (_, gap) in zip(words, shape, strict=True))
    passages = list(in_context(text))

    assert all(0 < len(passage) <= PASSAGE_LENGTH for passage in passages)
    assert all(any(word in passage for passage in passages) for word in words)


def rows(template, count=2000):
    return [template.format(n=n) for n in range(count)]


def parted(passage):
    repeated, _, own = passage.rpartition(f"\n{GAP}\n")
    return repeated, own


@pytest.mark.parametrize(
    ("opening", "repeated"),
    [
        ("Item,Price", "Item,Price"),
        ("Tea,4", "Tea,4"),
        ("sep=;\nItem;Price", "sep=;\nItem;Price"),
        ("Stock in May,,\n,,\nItem,Price,Note", "Stock in May,,\n,,\nItem,Price,Note"),
        ('Item,"Price\nin pounds"', 'Item,"Price\nin pounds"'),
        ("Goods,,Money,\nItem,Size,Net,Tax", "Goods,,Money,\nItem,Size,Net,Tax"),
        ("\t2023\t2024", "\t2023\t2024"),
    ],
)
def test_a_csvs_passages_repeat_its_first_row_as_it_stands(opening, repeated):
    body = rows("Jam {n},{n}")

    first, *rest = in_context("\n".join([opening, *body]), is_table=True)

    assert first.startswith(f"{opening}\nJam 0,0\n")
    assert {parted(passage)[0] for passage in rest} == {repeated}
    own = {row for passage in [first, *rest] for row in parted(passage)[1].splitlines()}
    assert own == {*opening.splitlines(), *body}


@pytest.mark.parametrize("row", ['{n},"one\n\ntwo",end', "\t\t{n}\tend"])
def test_a_row_stays_whole_with_its_lines_and_its_empty_cells(row):
    passages = list(in_context("\n".join(["a,b,c", *rows(row)]), is_table=True))

    whole = f"({re.escape(row.format(n='N')).replace('N', '[0-9]+')}\n)+"
    assert all(re.fullmatch(whole, f"{parted(passage)[1]}\n") for passage in passages[1:])


def test_a_passage_that_begins_within_a_long_row_says_so():
    *_, last = in_context("Item,Story\nTea," + "long " * 500, is_table=True)

    assert last.startswith(f"Item,Story\n{GAP}\n{GAP} long")


def test_a_table_keeps_its_own_sheet_and_first_row_and_prose_only_its_headings():
    sheets = {"Paid": "| Item | Sum |", "Owed": "| Debtor | Debt |"}
    text = "# Accounts\n\n```\n# a comment\n```\n\n"
    for name, first in sheets.items():
        text += "\n".join([f"## {name}\n", first, "|---|---|", *rows(f"| {name} | {{n}} |"), "\n"])

    passages = list(in_context(text + "That is all. " * 200))

    for name, first in sheets.items():
        middle = next(passage for passage in passages if f"| {name} | 1000 |" in passage)
        assert parted(middle)[0] == f"# Accounts\n## {name}\n{first}"
    assert parted(passages[-1])[0] == "# Accounts\n## Owed"


@pytest.mark.parametrize("gap", [" ", "。", "", " " * 50_000], ids=len)
def test_a_line_longer_than_the_splitters_window_loses_nothing(gap):
    words = rows("w{n}x", 3 if len(gap) > 1 else 9000)

    joined = "".join(in_context(gap.join(words)))

    assert set(re.findall(r"w\d+x", joined)) >= set(words)
