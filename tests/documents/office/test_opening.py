import openpyxl
import pptx
import pytest

from agents.documents.office import package, word
from agents.documents.readers import read_file
from agents.errors import Problem
from tests.documents.office.making import SAMPLES, paragraph, replaced, saved, word_file, zipped

DOCX = word_file(paragraph("Tea"))
XLS = (SAMPLES / "saved-by-libreoffice.xls").read_bytes()
OLD_DOC = (SAMPLES / "old.doc").read_bytes()
STRICT = replaced(
    DOCX,
    b"schemas.openxmlformats.org/officeDocument/2006/relationships",
    b"purl.oclc.org/ooxml/officeDocument/relationships",
)
_ODF = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for name in ("office", "table", "text")
)
_CELLS = "".join(
    f"<table:table-cell><text:p>{text}</text:p></table:table-cell>" for text in ("Tea", "", "41")
)
ODS = zipped(
    {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "content.xml": f"<office:document-content {_ODF}><office:body><office:spreadsheet>"
        f"<table:table><table:table-row>{_CELLS}</table:table-row></table:table>"
        "</office:spreadsheet></office:body></office:document-content>",
    }
)
# The record after the first of a workbook becomes the one that says it is encrypted.
LOCKED_XLS = XLS.replace(b"\xe1\x00\x02\x00\xb0\x04", b"\x2f\x00\x02\x00\x01\x00", 1)


def test_the_content_chooses_the_reader():
    assert read_file(DOCX, "a.doc").text == read_file(DOCX, "a.XLSX").text == "Tea"
    assert read_file(XLS, "a.xlsx").text.startswith("## Sheet: Fmt")


@pytest.mark.parametrize(
    ("data", "name", "text", "kind", "better"),
    [
        (OLD_DOC, "a.docx", "Tea", "DOC", "docx"),
        (rb"{\rtf1 Tea {\strike 6{\b 0}}45}", "a.rtf", "Tea ~~60~~45", "RTF", "docx"),
        (ODS, "a.ods", "| Tea |  | 41 |", "ODS", "xlsx"),
        (STRICT, "a.docx", "Tea", "Strict Open XML", "docx"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_formats_are_read_roughly_and_say_so(data, name, text, kind, better):
    reading = read_file(data, name)

    assert text in reading.text
    assert [note.values for note in reading.notes] == [{"kind": kind, "better": better}]


def test_templates_and_files_with_macros_are_read():
    book, deck = openpyxl.Workbook(), pptx.Presentation()
    book.active["A1"] = deck.slides.add_slide(deck.slide_layouts[0]).shapes.title.text = "Tea"
    book.template = True
    show = replaced(saved(deck), b"presentation.main", b"slideshow.main")
    with_macros = replaced(
        (SAMPLES / "link.docx").read_bytes(),
        b"openxmlformats-officedocument.wordprocessingml.document.main",
        b"ms-word.document.macroEnabled.main",
    )

    assert "| 1 | Tea |" in read_file(saved(book), "a.xltx").text
    assert "## Tea" in read_file(show, "a.ppsx").text
    assert "Book" in read_file(with_macros, "a.docm").text


@pytest.mark.parametrize(
    ("data", "text"),
    [
        (b"<html><table><tr><td>Tea<td>007</table>", "| Tea | 007 |"),
        ("Tea\t007".encode("utf-16"), "Tea\t007"),
        (b'<?xml version="1.0"?><Workbook><Cell ss:Index="3">7', '<Cell ss:Index="3">7'),
        (
            b"MIME-Version: 1.0\nContent-Type: text/html; charset=iso-8859-15\n"
            b"Content-Transfer-Encoding: quoted-printable\n\n<p>Fee: 4 =A4",
            "Fee: 4 €",
        ),
    ],
)
def test_an_export_that_is_only_named_xls_is_read_as_what_it_is(data, text):
    reading = read_file(data, "a.xls")

    assert text in reading.text
    assert reading.notes[0].startswith("It is named .xls, but holds text or a web page")


@pytest.mark.parametrize(
    ("data", "name", "words"),
    [
        ((SAMPLES / "locked.xlsx").read_bytes(), "a.xlsx", "password. Save a copy"),
        (LOCKED_XLS, "a.xls", "password. Save a copy"),
        (DOCX[:-50], "a.docx", "damaged"),
        (XLS[:3000], "a.xls", "damaged"),
        (word_file("<w:p>"), "a.docx", "damaged"),
        (zipped({"a.txt": "Tea"}), "a.pptx", "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_says_why_and_what_to_do(data, name, words):
    with pytest.raises(Problem, match=words):
        read_file(data, name)


@pytest.mark.parametrize(
    ("module", "limit"), [(package, "MAX_UNPACKED_BYTES"), (word, "MAX_XML_BYTES")]
)
def test_a_file_that_unpacks_to_too_much_is_refused_unparsed(monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 10**6)

    with pytest.raises(Problem, match="unpack to more than 1 MB"):
        read_file(word_file("<" * 10**6), "a.docx")
