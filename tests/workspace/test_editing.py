import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from agents.errors import ToolError
from agents.workspace.editing import replace_once

LINES = st.text("ab é年\n", max_size=8)


@given(LINES, LINES, LINES, LINES, st.sampled_from(["\n", "\r\n"]), st.data())
def test_an_edit_keeps_the_encoding_its_mark_and_the_ends_of_lines(a, old, new, b, end, data):
    encoding, mark = data.draw(
        st.sampled_from(
            [("utf-8", ""), *((e, "\ufeff") for e in ("utf-8", "utf-16-be", "utf-32-le"))]
        )
    )
    plain = f"X\n{a}{old}{b}"
    assume(old and plain.find(old) == plain.rfind(old))

    def saved(middle):
        return f"{mark}X\n{a}{middle}{b}".replace("\n", end).encode(encoding)

    assert replace_once(saved(old), old, new) == saved(new)


def test_mixed_ends_of_lines_stay_as_they_are():
    assert replace_once(b"a\r\nb\nc\r\nd\re", "b\nc", "x\ny") == b"a\r\nx\ny\r\nd\re"


@pytest.mark.parametrize(
    ("data", "old", "why"),
    [
        (b"aaa", "aa", "more than once"),
        (b"a\r\nb a\nb", "a\nb", "more than once"),
        (b"abc", "ABC", "not in the file"),
        ("café".encode("cp1252"), "caf", "not text in UTF-8"),
        ("abc".encode("utf-16-le"), "b", "not text in UTF-8"),
    ],
)
def test_an_edit_that_could_go_wrong_is_refused(data, old, why):
    with pytest.raises(ToolError, match=why):
        replace_once(data, old, "x")
