import io
from contextlib import contextmanager
from datetime import date, datetime

import openpyxl
import pytest
import xlsxwriter
from PIL import Image
from xlfmt import format_value

from agents.documents.office import sheets
from agents.documents.office.values import shown
from agents.documents.readers import read_file
from agents.errors import Problem
from tests.documents.office.making import read_sample, replaced, saved


@contextmanager
def workbook(**options):
    with xlsxwriter.Workbook(io.BytesIO(), options) as book:
        yield book, book.add_worksheet("Stock")


def read(book):
    return read_file(book.filename.getvalue(), "a.xlsx")


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (0.1 + 0.7, "General", "0.8"),
        (1234567890123456, "General", "1234567890123456"),
        (1.23e-12, "General", "0.00000000000123"),
        (1e25, "0.00", "1e+25"),
        (0.07, "0%", "7%"),
        (0.256, "0%", "26% (exactly 0.256)"),
        (1234.5, "#,##0.00", "1,234.50"),
        (2.675, "0.00", "2.68 (exactly 2.675)"),
        (-1234.5, '"£"#,##0.00;("£"#,##0.00)', "(£1,234.50)"),
        (1234.5, '[$-407]#,##0.00 "€"', "1,234.50 €"),
        (12.5, 44, "$12.50"),
        (-5, "0;[Red]0", "5 (exactly -5)"),
        (1_000_000, "0.0,,", "1.0 (exactly 1000000)"),
        (501, "00000", "00501"),
        ("007", "@", "007"),
        (45000, "dd/mm/yyyy", "2023-03-15"),
        (45000, 31, "2023-03-15"),
        (45000.5, 22, "2023-03-15 12:00"),
        (0.75, "h:mm AM/PM", "18:00"),
        (1.5, "[h]:mm", "36:00:00"),
        (True, "General", "TRUE"),
        ("a|b\r\nc", "General", r"a\|b<br>c"),
    ],
)
def test_a_cell_is_given_as_it_is_shown_and_loses_no_digit(value, number_format, text):
    with workbook() as (book, sheet):
        sheet.write("A1", value, book.add_format({"num_format": number_format}))

    assert read(book).text.splitlines()[4] == f"| 1 | {text} |"


def test_dates_of_the_1904_calendar_and_dates_stored_as_text_are_the_same_days():
    with workbook(date_1904=True) as (book, sheet):
        sheet.write("A1", datetime.fromisoformat("2024-02-29"), book.add_format({"num_format": 14}))
    other = openpyxl.Workbook(iso_dates=True)
    other.active["A1"] = date(2024, 2, 29)

    assert "| 1 | 2024-02-29 |" in read(book).text
    assert "| 1 | 2024-02-29 |" in read_file(saved(other), "a.xlsx").text


@pytest.mark.parametrize("claim", [b"A1", b"A1:XFD1048576"])
def test_cells_keep_their_addresses_whatever_size_the_sheet_claims(claim):
    with workbook() as (book, sheet):
        sheet.write_row("C5", ["Item", "Paid", "Owed"])
        sheet.merge_range("C9:D9", "Jam")
        sheet.write("E9", 40)

    reading = read_file(replaced(book.filename.getvalue(), b"C5:E9", claim), "a.xlsx")

    assert reading.text == (
        "## Sheet: Stock\n\n| Row | C | D | E |\n| --- | --- | --- | --- |\n"
        "| 5 | Item | Paid | Owed |\n| 9 | Jam |  | 40 |\n\nMerged cells: C9:D9\n"
    )
    assert reading.notes == []


def test_what_is_hidden_is_read_and_marked():
    with workbook() as (book, sheet):
        sheet.write_row("A1", [1, 2])
        sheet.set_row(0, options={"hidden": True})
        sheet.set_column("B:B", options={"hidden": True})
        rates = book.add_worksheet("Rates")
        rates.write("A1", 3)
        rates.very_hidden()

    reading = read(book)

    lines = {"| Row | A | B (hidden) |", "| 1 (hidden) | 1 | 2 |", "## Sheet: Rates (hidden)"}
    assert lines <= set(reading.text.splitlines())
    assert reading.notes[0].endswith("marked as hidden: see Stock, Rates.")


def test_a_formula_gives_its_saved_result_or_else_itself():
    with workbook() as (book, sheet):
        sheet.write_formula("A1", "=1+2", value=3)
        sheet.write_formula("B1", "=1/0", value="#DIV/0!")
        sheet.write_formula("C1", "=A1*2")
    other = openpyxl.Workbook()
    other.active.append([3, "#DIV/0!", "=A1*2"])

    for reading in (read(book), read_file(saved(other), "a.xlsx")):
        assert "| 1 | 3 | #DIV/0! | =A1*2 |" in reading.text
        assert ["no saved result" in note for note in reading.notes] == [True]


def test_a_zero_that_excel_calculated_is_a_result():
    with workbook() as (book, sheet):
        sheet.write_formula("A1", "=1-1")

    reading = read_file(replaced(book.filename.getvalue(), b'fullCalcOnLoad="1"', b""), "a.xlsx")

    assert ("| 1 | 0 |" in reading.text, reading.notes) == (True, [])


@pytest.mark.parametrize("is_inline", [False, True])
def test_raised_and_struck_text_is_marked(is_inline):
    with workbook(constant_memory=is_inline) as (book, sheet):
        sheet.write_rich_string("A1", "10", book.add_format({"font_script": 1}), "6")
        sheet.write("B1", 60, book.add_format({"font_strikeout": True}))

    assert "| 1 | 10^6^ | ~~60~~ |" in read(book).text


def test_what_lies_over_the_cells_is_listed_or_noted():
    Image.new("RGB", (1, 1)).save(picture := io.BytesIO(), "PNG")
    with workbook() as (book, sheet):
        sheet.write_url("A1", "https://example.org/a#b", string="Shop")
        sheet.write_comment("A1", "Shut on Monday")
        sheet.insert_textbox("C1", "In thousands")
        sheet.set_footer("&CPrivate")
        sheet.insert_image("C9", "a.png", {"image_data": picture})
        chart = book.add_chart({"type": "bar"})
        chart.add_series({"values": "=Stock!A1:A2"})
        book.add_chartsheet("Trend").set_chart(chart)

    reading = read(book)

    assert reading.text.strip().split("\n\n")[2:] == [
        "Link in A1: https://example.org/a#b",
        "Page header or footer: Private",
        "Comment on A1: Shut on Monday",
        "Text box: In thousands",
        "## Sheet: Trend",
    ]
    assert "pictures were not read" in reading.notes[0]
    assert "charts that were not read" in reading.notes[1]


def test_reading_stops_soon_after_the_limit_on_text(monkeypatch):
    monkeypatch.setattr(sheets, "MAX_TEXT_LENGTH", 200)
    rows = iter([(number, {1: "Tea"}) for number in range(1, 1000)])

    reading = sheets.read_sheets([sheets.Sheet("A", False, rows), sheets.Sheet("B", False)])

    assert 200 < len(reading.text) < 220
    assert next(rows)[0] < 50


def test_an_empty_workbook_is_refused():
    with pytest.raises(Problem, match="no text"):
        read_file(saved(openpyxl.Workbook()), "a.xlsx")


def test_an_xls_file_is_read_in_the_same_way():
    reading = read_sample("saved-by-libreoffice.xls")

    assert {
        "| Row | C | D |",
        "| 8 | 0% | 26% (exactly 0.256) |",
        "| 12 | 00000 | 00501 |",
        "| 15 | dd/mm/yyyy | 2023-03-15 |",
        "| 16 | [h]:mm | 36:00:00 |",
        "| Row | A | B | C | D (hidden) |",
        r"| 2 | a\|b | x<br>y | TRUE |  |",
        "| 5 | #DIV/0! | 0 | link |  |",
        "| 7 | 10^6^ | ~~struck~~ |  |  |",
        "Merged cells: A1:B1",
        "Link in C5: https://e.org/",
        "Comment on A2: cmt",
        "## Sheet: Hid (hidden)",
    } <= set(reading.text.splitlines())
    assert "save it as .xlsx" in reading.notes[-1]


@pytest.mark.parametrize("layout", ["$#,##0.00", '"£"#,##0', "€0.0", '"¥"0'])
def test_plain_currencies_are_written_as_the_library_would(layout):
    for value in (1, 5, 999, 1000, 1234567, -1200):
        assert shown(value, layout) == format_value(value, layout)
    assert shown(2.125, layout).endswith("(exactly 2.125)")
