import pytest

from tests.documents.office.making import paragraph, read_word, run


def level(depth, style, text, start=1, more=""):
    return (
        f'<w:lvl w:ilvl="{depth}"><w:start w:val="{start}"/><w:numFmt w:val="{style}"/>'
        f'<w:lvlText w:val="{text}"/>{more}</w:lvl>'
    )


def item(depth=0, of=1, content="x", mark=""):
    place = f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{of}"/></w:numPr>'
    return paragraph(content, look=f"{place}<w:rPr>{mark}</w:rPr>")


def read_list(body, *levels, restarting=0, styles=""):
    """Lists 1 and 2 share a definition, and so does list 3, which restarts at one level."""
    restart = f'<w:lvlOverride w:ilvl="{restarting}"><w:startOverride w:val="1"/></w:lvlOverride>'
    numbering = f'<w:abstractNum w:abstractNumId="0">{"".join(levels)}</w:abstractNum>' + "".join(
        f'<w:num w:numId="{number}"><w:abstractNumId w:val="0"/>{more}</w:num>'
        for number, more in enumerate(["", "", restart], 1)
    )
    return read_word("".join(body), numbering=numbering, styles=styles)


def labels(*arguments, **options):
    return read_list(*arguments, **options).text.replace(" x", "").split()


CLAUSES = (level(0, "decimal", "%1.", 7), level(1, "decimal", "%1.%2"))


def test_levels_count_on_past_other_text_and_start_again_under_a_new_parent():
    body = [item(), item(1), paragraph("Aside"), item(1), item(), item(1)]

    assert labels(body, *CLAUSES) == ["7.", "7.1", "Aside", "7.2", "8.", "8.1"]


def test_lists_that_share_a_definition_count_together_and_go_on_from_a_restart():
    body = [item(), item(of=2), item(of=3), item(), item(of=3)]

    assert labels(body, *CLAUSES) == ["7.", "8.", "1.", "2.", "3."]


def test_a_restart_of_a_deeper_level_keeps_the_number_above_it():
    body = [item(), item(), item(1), item(1, of=3)]

    assert labels(body, *CLAUSES, restarting=1) == ["7.", "8.", "8.1", "8.1"]


def test_a_level_may_never_restart_and_may_write_those_above_it_in_digits():
    legal = level(1, "decimal", "%1.%2", more='<w:isLgl/><w:lvlRestart w:val="0"/>')
    body = [item(), item(1), item(), item(1)]

    assert labels(body, level(0, "upperRoman", "%1"), legal) == ["I", "1.1", "II", "2.2"]


def test_a_style_gives_its_paragraphs_their_list_and_level():
    styles = (
        '<w:style w:styleId="Sub"><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr></w:style>'
    )
    linked = level(1, "lowerLetter", "(%2)", more='<w:pStyle w:val="Sub"/>')
    body = [item(), *[paragraph("x", look='<w:pStyle w:val="Sub"/>')] * 2]

    assert labels(body, CLAUSES[0], linked, styles=styles) == ["7.", "(a)", "(b)"]


def test_a_deleted_or_hidden_clause_takes_no_number():
    deleted = item(content=f"<w:del>{run('Gone')}</w:del>", mark="<w:del/>")
    hidden = item(content=run("Unseen", "<w:vanish/>"), mark="<w:vanish/>")

    assert labels([item(), deleted, deleted, hidden, item()], *CLAUSES) == ["7.", "8."]


def test_clauses_that_a_tracked_change_joins_have_one_number():
    body = [item(content="Pay ", mark="<w:del/>"), item(content="now"), item()]

    assert read_list(body, *CLAUSES).text == "7. Pay now\n\n8. x"


@pytest.mark.parametrize(
    ("style", "start", "label", "is_noted"),
    [
        ("decimalZero", 4, "04", False),
        ("lowerRoman", 49, "xlix", False),
        ("upperLetter", 28, "BB", False),
        ("chineseCounting", 4, "4", True),
    ],
)
def test_a_number_is_written_in_its_style_or_noted(style, start, label, is_noted):
    reading = read_list([item()], level(0, style, "%1", start))

    assert (reading.text, bool(reading.notes)) == (f"{label} x", is_noted)
