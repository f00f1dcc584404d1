"""Layout and styling that change what a number says."""

import io

import openpyxl
import pptx
import pytest
from reportlab.pdfgen.canvas import Canvas

from agents.documents.office import sheets
from agents.documents.readers import read_file
from agents.documents.reading import Reading
from tests.documents.office.making import paragraph, read_word, saved
from tests.support.pdfs import make_pdf

TAB = "<w:r><w:tab/></w:r>"


def read_boxes(*texts):
    deck = pptx.Presentation()
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    for text in texts:
        shapes.add_textbox(0, 0, 9, 9).text_frame.text = text
    return read_file(saved(deck), "a.pptx")


def test_columns_that_are_made_with_tabs_keep_them():
    rows = paragraph("Tea", TAB, "12", TAB, "300") + paragraph("Jam", TAB, TAB, "41")

    assert read_word(rows).text == "Tea\t12\t300\n\nJam\t\t41"
    assert read_boxes("Jam\t\t41") == Reading("[Slide 1]\n\nJam\t\t41")


def test_a_slide_of_loose_labels_and_values_has_a_note():
    [note] = read_boxes("Revenue", "Cost", "$3m", "$9m").notes

    assert note.endswith("may not follow its label, on these slides: 1.")


def test_a_redline_parts_the_old_figure_from_the_new():
    canvas = Canvas(io.BytesIO())
    canvas.drawString(50, 700, "3045 days")
    canvas.line(50, 704, 50 + canvas.stringWidth("30"), 704)

    assert read_file(canvas.getpdfdata(), "a.pdf").text == "[Page 1]\n~~30~~45 days"


@pytest.mark.parametrize(
    ("draw", "words"),
    [
        (lambda canvas: canvas.drawString(80, 700, "950"), "printed over one another"),
        (lambda canvas: canvas.rect(50, 400, 40, 200, fill=1), "drawings were left out"),
        (lambda canvas: canvas.line(150, 700, 160, 710), "drawings were left out"),
    ],
    ids=["typed over", "bar", "tick"],
)
def test_what_the_text_of_a_pdf_cannot_show_has_a_note(draw, words):
    canvas = Canvas(io.BytesIO())
    canvas.drawString(50, 700, "Total 1200")
    draw(canvas)

    [note] = read_file(canvas.getpdfdata(), "a.pdf").notes

    assert words in note


def test_a_pdf_with_a_font_for_mathematics_has_a_note():
    data = make_pdf("y = 3x + 7").replace(b"/Helvetica", b"/AB+CMMI10")

    assert read_file(data, "a.pdf").notes == [
        "Equations were flattened, and may read wrongly, on these pages: 1."
    ]


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (1.25, "h:mm", "30:00:00"),
        (-0.25, "h:mm", "-6:00:00"),
        (45000.75, "h:mm", "2023-03-15 18:00"),
        (5 / 1440, "mm:ss", "00:05:00"),
        (20240105, "yyyy-mm-dd", "#VALUE! (or a number that is too large for a date)"),
    ],
)
@pytest.mark.parametrize("is_1904", [False, True])
def test_hours_are_not_taken_for_dates(value, number_format, text, is_1904):
    book = openpyxl.Workbook()
    if is_1904:
        book.epoch = openpyxl.utils.datetime.MAC_EPOCH
        text = text.replace("2023-03-15", "2027-03-16")
    book.active.cell(1, 1, value).number_format = number_format

    assert f"| 1 | {text} |" in read_file(saved(book), "a.xlsx").text


def test_a_workbook_that_takes_too_long_keeps_its_beginning(monkeypatch):
    monkeypatch.setattr(sheets, "MAX_SECONDS", -1)
    book = openpyxl.Workbook()
    book.active["A1"], book.active["A2"], book.create_sheet()["A1"] = "Tea", "Jam", "Ham"

    reading = read_file(saved(book), "a.xlsx")

    assert reading.text.endswith("| 1 | Tea |\n")
    assert "nothing after row 1 of Sheet was read" in reading.notes[0]


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<style>.a,.c2{vertical-align:super}</style>10<span class='c1 c2'>6</span>", "10^6^"),
        ("<span style='text-decoration: line-through'>60</span>45", "~~60~~45"),
        ("<ol type=a start=3><li>Tea<li>Jam</ol>", "c. Tea\n\nd. Jam"),
    ],
)
def test_a_page_that_styles_its_numbers_reads_as_it_looks(html, text):
    assert read_file(html.encode(), "a.html") == Reading(text)


def test_digits_that_only_a_style_sheet_parts_have_a_note():
    [note] = read_file(b"<span>$19</span><span class=cents>99</span>", "a.html").notes

    assert note.endswith("read as one number, such as 19 and 99.")


def test_a_page_that_declares_latin_1_is_read_as_a_browser_reads_it():
    assert read_file(b"<meta charset=iso-8859-1>\xa34, 5 \x80", "a.html") == Reading("£4, 5 €")
