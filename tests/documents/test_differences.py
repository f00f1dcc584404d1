import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.documents.differences import MAX_LINES, Line, differences
from agents.errors import Problem

TEXTS = st.lists(st.sampled_from([b"a\n", b"a\r\n", b"b\n", b"\n"]), max_size=30).map(b"".join)


@given(TEXTS, TEXTS)
def test_the_lines_shown_turn_one_text_into_the_other(before, after):
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    lines = differences(before, after).lines
    removed = {line.before for line in lines if line.kind == "removed"}
    added = {line.after for line in lines if line.kind == "added"}

    kept = [line for number, line in enumerate(old, 1) if number not in removed]
    assert kept == [line for number, line in enumerate(new, 1) if number not in added]
    assert all(old[line.before - 1].strip().decode() == line.text for line in lines if line.before)
    assert all(new[line.after - 1].strip().decode() == line.text for line in lines if line.after)


@pytest.mark.parametrize(
    ("after", "added"),
    [
        (b"a\r\n", Line("added", None, 1, "a", ends_in_crlf=True)),
        (b"a", Line("added", None, 1, "a", lacks_newline=True)),
        (b"a\r", Line("added", None, 1, "a␍", lacks_newline=True)),
        (b"\xef\xbb\xbfa\n", Line("added", None, 1, "a", has_byte_order_mark=True)),
        (b"a\xe9\n", Line("added", None, 1, "a\\xe9")),
    ],
)
def test_a_change_that_cannot_be_seen_is_marked(after, added):
    assert differences(b"a\n", after).lines == [Line("removed", 1, None, "a"), added]


def test_one_edit_of_a_long_file_is_shown_at_its_line():
    same = b"row\r\n" * 100_000

    lines = differences(same + b"old\r\n" + same, same + b"new\r\n" + same).lines

    assert lines[3:-3] == [
        Line("removed", 100_001, None, "old"),
        Line("added", None, 100_001, "new"),
    ]


def test_what_is_left_out_is_noted():
    found = differences(b"", b"\xff" * 3000 + b"\n" * 2000)

    assert len(found.lines) == MAX_LINES
    assert found.notes == [
        "Only the first 1,000 lines are shown.",
        "Lines are cut after 2,000 characters.",
        "Bytes that are not UTF-8 are shown by their codes.",
    ]
    with pytest.raises(Problem, match="not plain text"):
        differences(b"a", b"a\0")
