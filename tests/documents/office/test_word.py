import pytest

from tests.documents.office.making import paragraph, read_sample, read_word, relationships, run

RAISED = '<w:vertAlign w:val="superscript"/>'


def field(code, result="", form=""):
    shown = f'<w:r><w:fldChar w:fldCharType="separate"/></w:r>{run(result)}' if result else ""
    return (
        f'<w:r><w:fldChar w:fldCharType="begin"><w:ffData>{form}</w:ffData></w:fldChar></w:r>'
        f"<w:r><w:instrText>{code}</w:instrText></w:r>{shown}"
        '<w:r><w:fldChar w:fldCharType="end"/></w:r>'
    )


def maths(tag, **parts):
    inner = "".join(f"<m:{n}><m:r><m:t>{text}</m:t></m:r></m:{n}>" for n, text in parts.items())
    return f"<m:oMath><m:{tag}>{inner}</m:{tag}></m:oMath>"


def control(content):
    return f"<w:sdt><w:sdtPr/><w:sdtContent>{content}</w:sdtContent></w:sdt>"


def row(*texts, look=""):
    cells = "".join(f"<w:tc>{paragraph(text)}</w:tc>" for text in texts)
    return f"<w:tr><w:trPr>{look}</w:trPr>{cells}</w:tr>"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("footnote", "The fee is fixed.[^1]\n\n[^1]: Except in December."),
        ("link", "Book [here](https://example.org/book)"),
        ("numbered", "7. Pay the rent.\n\n8. Return the key."),
        ("equation", "The rule is $y=3x+7$."),
        ("superscript", "Dose: 10^6^ cells."),
        ("merged", "| Item | Count | Cost |\n| --- | --- | --- |\n| Total |  | 90 |"),
        (
            "header",
            "[Page header]\n\nInvoice 7731\n\n[End of page header]\n\nPlease pay soon.\n\n"
            "[Page footer]\n\nAccount 5508\n\n[End of page footer]",
        ),
    ],
)
def test_a_simple_file_is_read_whole(name, text):
    reading = read_sample(f"{name}.docx")

    assert (reading.text, reading.notes) == (text, [])


def test_a_file_that_libreoffice_saved_is_read_as_it_is_seen():
    reading = read_sample("saved-by-libreoffice.docx")

    assert {
        "## Article 7 Rent",
        "      (i) coins",
        "  7.2 Late",
        "Article 1 Restarted",
        "- bullet",
        "Fee 100[^1] and 10^6^ H~2~O 10^3^",
        r"Eq $\frac{1}{2}+{10}^{6}\sqrt{2}$",
        "Price 50 struck ~~60~~70 hid MOVEDTO",
        "Box ☒ legacy ☒ drop Blue",
        "In box 12",
        "Commented [Comment by Ana: Too high?]",
        r"| v | \| 1 \| 2 \|<br>\| --- \| --- \|<br>\| 3 \| 4 \| | a\|b |",
        "| (as above) | x<br>y | 3 |",
        "|  | underH2 |",
        "[Picture]",
    } <= set(reading.text.splitlines())
    assert reading.notes == [
        "It has tracked changes, and was read as if all of them were accepted.",
        "Its hidden text was left out.",
        "Its pictures were not read. Attach any that matter as images.",
    ]


@pytest.mark.parametrize(
    ("pieces", "text"),
    [
        (["10", run("-", RAISED), run("12", RAISED)], "10^-12^"),
        (["10", run("6", '<w:rStyle w:val="Power"/>')], "10^6^"),
        (["10", run("6", '<w:position w:val="3pt"/>')], "10^6^"),
        (["10", run("6", '<w:position w:val="1"/>')], "106"),
        ([run("60", "<w:dstrike/>"), run("70", '<w:strike w:val="0"/>')], "~~60~~70"),
        (["1", run("2", "<w:b/>"), "3*4*5 $6 C:\\a_b_"], "123*4*5 $6 C:\\a_b_"),
        (["5", "<w:r><w:noBreakHyphen/></w:r>", "6", "<w:r><w:ptab/></w:r>", "7"], "5-6\t7"),
        (["5 ", run("m", '<w:rFonts w:ascii="Symbol"/>'), "g"], "5 μg"),
        (['<w:r><w:sym w:font="Symbol" w:char="F0B3"/></w:r>', "5"], "≥5"),
        (['<w:r><w:sym w:font="Wingdings" w:char="F0FE"/></w:r>'], "☑"),
        ([field("FORMCHECKBOX", form="<w:checkBox><w:checked/></w:checkBox>")], "☒"),
        ([field("FORMCHECKBOX", form='<w:checkBox><w:default w:val="0"/></w:checkBox>')], "☐"),
        (
            [
                field(
                    "FORMDROPDOWN",
                    form='<w:ddList><w:result w:val="1"/><w:listEntry w:val="Red"/>'
                    '<w:listEntry w:val="Blue"/></w:ddList>',
                )
            ],
            "Blue",
        ),
        (["See ", field(r"REF rent \r", "7.1")], "See 7.1"),
        (["Name: ", control(run("Ana"))], "Name: Ana"),
        (["3", maths("f", num="1", den="2")], r"3$\frac{1}{2}$"),
        ([maths("sSup", e="10", sup="6")], "${10}^{6}$"),
        (
            [
                f"<w:r><w:ruby><w:rt>{run('かん')}</w:rt><w:rubyBase>{run('漢')}</w:rubyBase></w:ruby></w:r>"
            ],
            "漢(かん)",
        ),
    ],
)
def test_a_line_says_what_a_person_sees(pieces, text):
    styles = (
        f'<w:style w:styleId="Up"><w:rPr>{RAISED}</w:rPr></w:style>'
        '<w:style w:styleId="Power"><w:basedOn w:val="Up"/></w:style>'
    )

    reading = read_word(paragraph(*pieces), styles=styles)

    assert (reading.text, reading.notes) == (text, [])


@pytest.mark.parametrize(
    ("piece", "text", "note"),
    [
        (run("9", "<w:vanish/>"), "3", "hidden text"),
        (f"<w:del>{run('4')}</w:del><w:ins>{run('5')}</w:ins>", "35", "tracked changes"),
        ("<m:oMath><m:r><w:ins><m:t>x</m:t></w:ins></m:r></m:oMath>", "3$x$", "tracked changes"),
        (field(r"EQ \f(1,2)"), r"3{EQ \f(1,2)}", "codes are given"),
        ('<w:r><w:sym w:font="Webdings" w:char="F021"/></w:r>', "3�", "symbol font"),
    ],
)
def test_what_is_changed_or_left_out_of_a_line_is_noted(piece, text, note):
    reading = read_word(paragraph("3", piece))

    assert reading.text == text
    assert [note in each for each in reading.notes] == [True]


def test_a_table_keeps_rows_in_controls_and_loses_deleted_ones():
    rows = row("a", "b") + control(row("1", "2")) + row("3", "4", look="<w:del/>") + row("5")

    text = read_word(f"<w:tbl>{rows}</w:tbl>").text

    assert text == "| a | b |\n| --- | --- |\n| 1 | 2 |\n| 5 |  |"


def test_footnotes_and_endnotes_are_counted_apart():
    marks = '<w:r><w:endnoteReference w:id="2"/><w:footnoteReference w:id="2"/></w:r>'

    reading = read_word(
        paragraph("100", marks),
        footnotes=f'<w:footnote w:id="2">{paragraph("10", run("6", RAISED))}</w:footnote>',
        endnotes=f'<w:endnote w:id="2">{paragraph("Last")}</w:endnote>',
    )

    assert reading.text == "100[^i][^1]\n\n[^1]: 10^6^\n\n[^i]: Last"


def test_a_header_is_given_once_with_its_link_and_watermark_and_an_unused_one_is_not():
    section = (
        '<w:sectPr><w:headerReference w:type="default" r:id="header"/>'
        '<w:footerReference w:type="first" r:id="footer"/></w:sectPr>'
    )
    link = f'<w:hyperlink r:id="hyperlink">{run("Acme")}</w:hyperlink>'
    watermark = '<w:r><w:pict><v:shape><v:textpath string="DRAFT"/></v:shape></w:pict></w:r>'

    reading = read_word(
        paragraph("Body", look=section) + section,
        {"word/_rels/header.xml.rels": relationships(hyperlink="https://example.org")},
        header=paragraph(link, watermark),
        footer=paragraph("Never printed"),
    )

    assert reading.text.split("\n\n") == [
        "[Page header]",
        "[Acme](https://example.org)[Watermark or WordArt: DRAFT]",
        "[End of page header]",
        "Body",
    ]


def test_a_text_box_that_is_saved_twice_is_read_once():
    box = f"<w:txbxContent>{paragraph('Boxed')}</w:txbxContent>"
    drawing = (
        '<w:r><mc:AlternateContent><mc:Choice Requires="wpg"><w:drawing><wp:anchor><a:graphic>'
        f"<a:graphicData><wpg:wgp><wps:wsp><wps:txbx>{box}</wps:txbx></wps:wsp></wpg:wgp>"
        "</a:graphicData></a:graphic></wp:anchor></w:drawing></mc:Choice><mc:Fallback><w:pict>"
        f"<v:textbox>{box}</v:textbox></w:pict></mc:Fallback></mc:AlternateContent></w:r>"
    )

    assert read_word(paragraph(drawing)).text == "Boxed"


def test_smartart_gives_its_words_and_an_embedded_file_a_note():
    drawing = (
        "<w:r><w:drawing><wp:inline><a:graphic><a:graphicData>"
        '<dgm:relIds r:dm="diagramData"/></a:graphicData></a:graphic></wp:inline></w:drawing></w:r>'
    )
    points = "<dgm:ptLst><dgm:pt><dgm:t><a:p><a:r><a:t>Plan</a:t></a:r></a:p></dgm:t></dgm:pt>"

    reading = read_word(paragraph(drawing), diagramData=f"{points}</dgm:ptLst>", oleObject="")

    assert reading.text == "- Plan"
    assert "embedded files" in reading.notes[0]
    assert "SmartArt" in reading.notes[1]
