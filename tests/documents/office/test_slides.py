import io
from copy import deepcopy
from datetime import date

import pptx
import pytest
from PIL import Image
from pptx.chart.data import CategoryChartData, XyChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.opc.package import Part
from pptx.opc.packuri import PackURI
from pptx.oxml import parse_xml

from agents.documents.readers import read_file
from tests.documents.office.making import NAMESPACES, OFFICE, saved

PLACE = (0, 0, 900, 900)


@pytest.fixture
def deck():
    return pptx.Presentation()


def add_slide(deck, title=""):
    slide = deck.slides.add_slide(deck.slide_layouts[5])
    slide.shapes.title.text = title
    return slide


def read(deck):
    reading = read_file(saved(deck), "a.pptx")
    return reading.text.split("\n\n"), reading.notes


def test_slides_are_numbered_in_the_order_of_the_show_with_their_notes(deck):
    add_slide(deck, "Last").element.set("show", "0")
    add_slide(deck, "First").notes_slide.notes_text_frame.text = "Smile"
    order = deck.slides._sldIdLst
    order.insert(0, order[1])

    assert read(deck) == (
        ["[Slide 1]", "## First", "> Speaker notes: Smile", "[Slide 2, hidden]", "## Last"],
        ["Its hidden slides were read too: 2."],
    )


def test_tables_groups_powers_and_numbered_points_are_kept(deck):
    shapes = add_slide(deck).shapes
    table = shapes.add_table(1, 3, *PLACE).table
    table.cell(0, 0).merge(table.cell(0, 1))
    table.cell(0, 0).text, table.cell(0, 2).text = "Total", "90"
    line = shapes.add_group_shape().shapes.add_textbox(*PLACE).text_frame.paragraphs[0]
    line.text = "10"
    power, unit = line.add_run(), line.add_run()
    power.text, unit.text, unit.font.name = "6", " m", "Symbol"
    power.font._element.set("baseline", "30000")
    numbering = f'<a:buAutoNum {NAMESPACES} type="romanUcPeriod" startAt="4"/>'
    line._p.get_or_add_pPr().append(parse_xml(numbering))

    assert read(deck) == (
        ["[Slide 1]", "| Total |  | 90 |\n| --- | --- | --- |", "IV. 10^6^ μ"],
        [],
    )


def test_a_chart_is_a_table_whose_gaps_dates_and_percentages_are_kept(deck):
    data = CategoryChartData(number_format="0%")
    data.categories = [date(2024, 1, day) for day in (1, 2, 3)]
    data.add_series("Share", (0.25, None, 0.75))
    add_slide(deck).shapes.add_chart(XL_CHART_TYPE.LINE, *PLACE, data)

    blocks, notes = read(deck)

    rows = {"|  | Share |", "| 2024-01-01 | 25% |", "| 2024-01-02 |  |", "| 2024-01-03 | 75% |"}
    assert rows <= set(blocks[1].splitlines())
    assert notes == ["Its charts were read as tables of their values, without axes or labels."]


def test_a_charts_categories_keep_their_groups(deck):
    data = CategoryChartData()
    for year in ("2023", "2024"):
        data.add_category(year).add_sub_category("Q1")
    data.add_series("Sales", (1, 2))
    add_slide(deck).shapes.add_chart(XL_CHART_TYPE.LINE, *PLACE, data)

    assert read(deck)[0][1].splitlines()[2:] == ["| 2023 Q1 | 1 |", "| 2024 Q1 | 2 |"]


def test_hidden_shapes_pictures_and_scatter_charts_are_noted(deck):
    shapes = add_slide(deck).shapes
    box = shapes.add_textbox(*PLACE)
    box.text = "Unseen"
    box.element.nvSpPr.cNvPr.set("hidden", "1")
    Image.new("RGB", (1, 1)).save(picture := io.BytesIO(), "PNG")
    shapes.add_picture(picture, 0, 0).click_action.hyperlink.address = "https://example.org"
    data = XyChartData()
    data.add_series("Dose").add_data_point(1, 2)
    shapes.add_chart(XL_CHART_TYPE.XY_SCATTER, *PLACE, data)

    assert read(deck) == (
        ["[Slide 1]", "[Picture: image.png]", "[Link: https://example.org]"],
        [
            "Its hidden text was left out.",
            "Its pictures were not read. Attach any that matter as images.",
            "It has charts that were not read.",
        ],
    )


def test_a_footer_a_comment_and_the_masters_text_are_read(deck):
    slide = add_slide(deck)
    add_slide(deck)
    box = slide.shapes.add_textbox(*PLACE)
    box.text = "Private"
    deck.slide_master.shapes._spTree.append(box.element)
    footer = next(s for s in slide.slide_layout.placeholders if s.element.ph.get("type") == "ftr")
    footer.text = "Acme"
    slide.shapes._spTree.append(deepcopy(footer.element))
    comments = f"<p:cmLst {NAMESPACES}><p:cm><p:text>Too dear</p:text></p:cm></p:cmLst>"
    part = Part(PackURI("/ppt/comments.xml"), "text/xml", deck.part.package, comments.encode())
    slide.part.relate_to(part, f"{OFFICE}/relationships/comments")

    assert read(deck)[0] == ["[Slide 1]", "Acme", "Private", "[Comment: Too dear]", "[Slide 2]"]
