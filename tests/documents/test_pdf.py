import io
from pathlib import Path

import pypdf
import pytest
from PIL import Image
from pypdf.generic import ArrayObject, NameObject
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import cidfonts, pdfmetrics
from reportlab.pdfgen.canvas import Canvas

from agents.documents.readers import read_file
from agents.errors import Problem
from tests.support.pdfs import make_pdf

SAMPLES = Path(__file__).parent / "samples"
PRINTED = ["printed-by-chrome.pdf", "saved-by-libreoffice.pdf"]


def sample(name):
    return read_file((SAMPLES / name).read_bytes(), name)


def read(canvas, change=None):
    data = canvas.getpdfdata()
    if change:
        change(writer := pypdf.PdfWriter(clone_from=io.BytesIO(data)))
        writer.write(file := io.BytesIO())
        data = file.getvalue()
    return read_file(data, "a.pdf")


@pytest.fixture
def canvas():
    canvas = Canvas(io.BytesIO())
    canvas.drawString(50, 750, "Name")
    return canvas


@pytest.mark.parametrize("name", PRINTED)
@pytest.mark.parametrize(
    "text",
    [
        "10^6^ cells in H~2~O. Revenue was 250^1^ in the office, a difficult first affluent",
        "| Item | Paid | Owed | Remark |",
        "| Tea | 40 |  |  |",
        "| Jam |  | 41 |  |\n| Total |  | 81 | ok |",
        "| 1 May Rent | 900.00 |  | 1,100.00 |\n| 2 May Salary |  | 2,500.00 | 3,600.00 |",
        "7. Seventh clause\n8. Eighth clause",
        "مرحبا بالعالم السعر 250 دينار",
        "שלום עולם 42 שקל",
        "book](https://example.org/book)",
    ],
)
def test_a_report_reads_as_it_looks(name, text):
    assert text in sample(name).text


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("form.pdf", "| Tenant: | [Ana Ruiz] |"),
        ("empty-cells.pdf", "| Item | Paid | Owed |\n| Tea | 40 |  |\n| Jam |  | 40 |"),
        ("tight-sheet.pdf", "| Jam and honey | 3 | jars |  | 7654321.12 |\n| Bun |  | each |"),
        ("justified-columns.pdf", "\nnotwithstanding 12 000 other\n"),
        ("justified-columns.pdf", "| Item | Paid | Owed |\n| Green | 40 |  |\n| tea from |  |  |"),
    ],
)
def test_a_value_stays_with_its_label(name, text):
    assert text in sample(name).text


def test_columns_of_text_are_read_one_after_the_other():
    text = " ".join(sample("printed-by-chrome.pdf").text.split())

    assert "[Page 2] Alpha one begins the left column and it runs for a good many words" in text
    assert "what it says. Gamma one begins the right column and it runs for a good" in text


def test_each_doubt_names_its_pages():
    tables, right_to_left, pictures = sample("printed-by-chrome.pdf").notes

    assert tables.endswith("wrong column, on these pages: 1.")
    assert right_to_left.endswith("out of order on these pages: 1.")
    assert pictures == "Pictures or drawings were left out of these pages: 2."


def test_scanned_pages_are_named():
    reading = sample("part-scan.pdf")

    assert reading.text == "[Page 1]\nThe signed terms follow."
    assert ["such as scans, and were not read: 2, 3." in note for note in reading.notes] == [True]


def test_a_scanner_s_stamp_does_not_hide_a_scan(canvas):
    canvas.beginForm("scan")
    canvas.drawImage(ImageReader(Image.new("L", (9, 9))), 0, 0, 5, 8)
    canvas.endForm()
    canvas.scale(100, 100)
    canvas.doForm("scan")

    assert "such as scans, and were not read: 1." in read(canvas).notes[0]


def test_blank_pages_are_named_in_ranges(canvas):
    for _ in range(5):
        canvas.showPage()

    assert read(canvas).notes == ["These pages are blank, or too damaged to read: 2-5."]


@pytest.fixture
def form(canvas):
    fields = canvas.acroForm
    fields.textfield(name="f1", value="Ana Müller", x=120, y=742, height=20)
    for y, label in [(700, "Cash"), (680, "Card")]:
        canvas.drawString(50, y, label)
        fields.radio(name="pay", value=label, selected=label == "Card", x=120, y=y - 5)
    return canvas


def test_a_form_gives_what_was_typed_ticked_and_chosen(form):
    form.acroForm.checkbox(name="c", tooltip="Married", checked=True, x=50, y=500)
    form.acroForm.choice(name="s", value="m", options=[["Small", "s"], ["Medium", "m"]], y=400)
    form.acroForm.textfield(name="h", value="Secret", y=300, annotationFlags="hidden")

    lines = [line for line in read(form).text.splitlines() if line]

    assert lines[1:4] == ["| Name | [Ana Müller] |", "| Cash | [☐] |", "| Card | [☒] |"]
    assert lines[4:] == ["[Married: ☒]", "[Medium]"]


def test_fields_that_a_merge_has_parted_from_their_form_are_read(form):
    text = read(form, lambda writer: writer.root_object.pop("/AcroForm")).text

    assert "[Ana Müller]" in text
    assert "| Cash | [☐] |\n| Card | [☒] |" in text


def test_an_xfa_form_and_an_embedded_file_are_noted(form):
    def change(writer):
        writer.root_object["/AcroForm"][NameObject("/XFA")] = ArrayObject()
        writer.add_attachment("invoice.xml", b"<a/>")

    xfa, embedded = read(form, change).notes

    assert "XFA form" in xfa
    assert embedded == "Files that are embedded in it were not read: 1."


def test_comments_and_marks_follow_their_page(canvas):
    canvas.textAnnotation("Check this", Rect=(300, 500, 320, 520))
    canvas.highlightAnnotation("Whose?", (48, 748, 90, 762))

    assert read(canvas).text == (
        "[Page 1]\nName\n\n[Comment: Check this]\n[Highlighted: Name]\n[Comment: Whose?]"
    )


def test_a_page_that_is_printed_with_another_number_has_both(canvas):
    canvas.addPageLabel(0, "ROMAN_LOWER", start=4)

    assert read(canvas).text == "[Page 1, labelled iv]\nName"


def test_a_table_on_its_side_keeps_its_columns_and_its_watermark_apart(canvas):
    canvas.rotate(90)
    for x, y, text in [(9, 0, "Item"), (99, 0, "Paid"), (199, 0, "Owed"), (199, 15, "41")]:
        canvas.drawString(x, -200 - y, text)
    canvas.rotate(-45)
    canvas.drawString(150, -130, "DRAFT")

    text = read(canvas).text

    assert "| Item | Paid | Owed |\n|  |  | 41 |" in text
    assert "\nDRAFT" in text


def test_chinese_in_a_font_that_is_not_embedded(canvas):
    pdfmetrics.registerFont(cidfonts.UnicodeCIDFont("STSong-Light"))
    canvas.setFont("STSong-Light", 12)
    canvas.drawString(50, 735, "员工每年有15天年假。")

    assert read(canvas).text.endswith("\n员工每年有15天年假。")


def test_a_font_that_does_not_name_its_letters_is_noted():
    writer = pypdf.PdfWriter(clone_from=SAMPLES / "printed-by-chrome.pdf")
    for font in writer.pages[1]["/Resources"]["/Font"].values():
        font.get_object().pop("/ToUnicode")
    writer.write(file := io.BytesIO())

    assert any("garbled" in note for note in read_file(file.getvalue(), "a.pdf").notes)


def test_a_password_that_only_forbids_editing_is_no_bar(canvas):
    reading = read(canvas, lambda writer: writer.encrypt("", "owner", algorithm="AES-256"))

    assert reading.text == "[Page 1]\nName"


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (make_pdf("Secret", password="x"), "password"),
        (make_pdf(), "run OCR"),
        (make_pdf("Cut short")[:200], "damaged"),
        (b"<html>Sign in", "damaged, or is not PDF"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_pdf_that_cannot_be_read_says_why(data, words):
    with pytest.raises(Problem, match=words):
        read_file(data, "a.pdf")


@pytest.mark.parametrize(
    "text",
    [
        "3×10^−6^ m^2^",
        "$19^99^, 𝑥 = 5",
        "\n^1^250 is a footnote.",
        "1250 mixed 1234 TOTAL 1250",
        "Old price ~~10~~ 12.",
        "| Revenue | (1,200) | -3.5% |\n| Cost |  | 7 |",
    ],
)
def test_no_number_changes(text):
    assert text in sample("numbers.pdf").text
