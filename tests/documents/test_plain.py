import pytest

from agents.documents import readers
from agents.documents.readers import read_file
from agents.documents.reading import Reading
from agents.errors import Problem

FRENCH = "Le café ferme à minuit.\nL’été, la crème brûlée coûte 5 €."
CHINESE = "员工每年有十五天带薪年假。\n请假需要提前三天向经理申请，并在 HR 系统中填写申请表。"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("text", [FRENCH, CHINESE], ids=["French", "Chinese"])
def test_unicode_reads_the_same_however_it_was_saved(text, encoding, line_end):
    assert read_file(text.replace("\n", line_end).encode(encoding), "a.txt") == Reading(text)


@pytest.mark.parametrize(
    ("text", "encoding", "named"),
    [
        (FRENCH, "cp1252", "Windows-1252"),
        (CHINESE, "gbk", "GB18030"),
        (FRENCH, "utf-16-le", "utf-16-le"),
        (CHINESE, "utf-16-be", "utf-16-be"),
    ],
)
def test_an_encoding_that_has_no_mark_is_read_and_named(text, encoding, named):
    reading = read_file(text.encode(encoding), "a.txt")

    assert reading.text == text
    assert [f"guessed to be {named}" in note for note in reading.notes] == [True]


@pytest.mark.parametrize(
    "data",
    [b"item,price\nTea,\xa34\n", b"M\xfcller;K\xf6ln;5 \x80\n", "0,北京,0.50\n".encode("gbk") * 9],
)
def test_a_file_too_short_to_judge_has_a_note_that_names_the_encoding_used(data):
    reading = read_file(data, "a.csv")

    [note] = reading.notes
    assert reading.text == data.decode(note.values["encoding"])


def test_a_stray_byte_at_the_end_costs_one_character_and_is_noted():
    reading = read_file(f"{CHINESE} caf".encode() + b"\xe9\n", "a.txt")

    assert reading.text == f"{CHINESE} caf�\n"
    assert reading.notes == ["Characters that could not be read, shown as �: 1."]


@pytest.mark.parametrize("stray", [b"\xff", b"\0"])
def test_a_stray_byte_in_the_middle_is_never_silent(stray):
    assert read_file(FRENCH.encode() + stray + FRENCH.encode(), "a.txt").notes


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("name,tags\nTea,hot;green;loose\n", "list-in-cell.csv"),
        ("Ana,Leeds,12\nBo,,15\n", "no-header.csv"),
        ("BMW,320\nAudi,4\n", "cars.csv"),
        ("ID3\tMZ\n", "codes.tsv"),
        ("    indented\n\fpage\u2028line\x85 e\u0301 \u212b\n\n", "odd.py"),
        ("\x1b[31mred\x1b[0m\n" * 9, "build.log"),
        ("all:\n\tcc a.c\n", "Makefile"),
        ("x,y\n" * 100_000 + "é", "late-accent.csv"),
    ],
    ids=lambda value: value[:9],
)
def test_text_is_passed_on_as_it_is(text, name):
    assert read_file(text.encode(), name) == Reading(text)


def test_html_can_be_read_as_source():
    source = "<script>run()</script><p>Hello"

    assert read_file(source.encode(), "index.html", html_as_source=True) == Reading(source)


def test_text_past_the_limit_keeps_its_beginning(monkeypatch):
    monkeypatch.setattr(readers, "MAX_TEXT_LENGTH", 5)

    reading = read_file(b"1234567", "a.txt")

    assert reading.text == "12345"
    assert "Only its first 5 characters" in reading.notes[0]


@pytest.mark.parametrize(
    ("data", "words"),
    [(b"", "no text"), (b" \n", "no text"), (b"a" * 5000 + b"\0\1\2" * 5000, "not text")],
    ids=["empty", "blank", "binary"],
)
def test_what_is_not_text_says_so(data, words):
    with pytest.raises(Problem, match=words):
        read_file(data, "a.txt")
