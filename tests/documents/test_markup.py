import pytest

from agents.documents.readers import read_file
from agents.errors import Problem


def read(html, **options):
    return read_file(html.encode(), "page.html", **options)


def rows_of(html):
    lines = [line for line in read(html).text.splitlines() if line[:1] == "|" and "---" not in line]
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]


@pytest.mark.parametrize(
    ("html", "rows"),
    [
        (
            "<tr><th>Item<th>Paid<th>Owed<tr><td>Tea<td>40<td><tr><td>Jam<td><td>41",
            [["Item", "Paid", "Owed"], ["Tea", "40", ""], ["Jam", "", "41"]],
        ),
        (
            "<tr><td rowspan=2>A<td>1<td>2<tr><td>3<td>4<tr><td colspan=2>All<td>9",
            [["A", "1", "2"], ["", "3", "4"], ["All", "", "9"]],
        ),
        (
            "<tr><td><a href=/a>a</a><td><td>1<tr><td><a href=/b>b</a><td><a href=/c>2</a><td>",
            [["[a](/a)", "", "1"], ["[b](/b)", "[2](/c)", ""]],
        ),
        ("<tr><td>1<br>000<td>2<tr><td>3<td>4", [["1<br>000", "2"], ["3", "4"]]),
        (
            "<tr><td>A<td>B<tr><td><table><tr><td>1<td><td>2</table><td>z",
            [["A", "B"], ["[Table 1]", "z"], ["1", "", "2"]],
        ),
        ("<tr><td>Frame<table><tr><td>A<td>B<tr><td><td>1</table>", [["A", "B"], ["", "1"]]),
    ],
    ids=["empty", "spanned", "links", "lines", "nested", "framed"],
)
def test_a_cell_keeps_its_column(html, rows):
    assert rows_of(f"<table border=0>{html}</table>") == rows


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("10<sup>6</sup> H<sub>2</sub>O", "10^6^ H~2~O"),
        ("10<span style='vertical-align: super'>6</span>", "10^6^"),
        ("<code>10<sup>6</sup></code>", "`10^6^`"),
        ("<s>10</s> 12", "~~10~~ 12"),
        ("<math alttext='x^2'><mi>x</mi><mn>2</mn></math>", "$x^2$"),
        ("<ol start=7><li>a<li>b</ol>", "7. a\n8. b"),
        ("<ol><li>a<li value=20>b<li>c</ol>", "1. a\n\n20) b\n\n21. c"),
        ("<ol reversed><li>a<li>b</ol>", "2. a\n\n1) b"),
        ("<pre>if a:\n    b</pre>", "```\nif a:\n    b\n```"),
        ("<form>Name <input value='Ana Ruiz'><input type=hidden value=x>", "Name [Ana Ruiz]"),
        ("<input type=checkbox checked>A <input type=radio>B", "[☒] A [☐] B"),
        ("<select><option>S<option selected>M</select><textarea>Hi</textarea>", "[M] [Hi]"),
        ("<title>Menu</title><header>Open</header><footer>Shut</footer>", "Menu\n\nOpen\n\nShut"),
        ("<p>a</p></body></html><p>b", "a\n\nb"),
        ("<div>" * 1500 + "deep" + "</div>" * 1500 + "after", "deep\n\nafter"),
    ],
    ids=lambda value: value[:12],
)
def test_a_page_reads_as_it_is_shown(html, text):
    reading = read(html)

    assert (reading.text, reading.notes) == (text, [])


def test_a_link_keeps_its_whole_address():
    reading = read("<a href='../book'>Book</a>", url="https://example.org/a/b")

    assert reading.text == "[Book](https://example.org/book)"


@pytest.mark.parametrize(
    ("html", "text", "words"),
    [
        ("<img alt='A chart' src='data:image/png;base64,AAAA'>", "A chart", "pictures"),
        ("<nav>Home</nav><p>Text", "Text", "menus"),
        ("<p>Loading</p><script src=app.js></script>", "Loading", "scripts were not run"),
        ("<math><msup><mn>10</mn><mn>6</mn></msup><mn>2</mn></math>", "(10^6)2", "flattened"),
        ("start" + "<div>" * 3000 + "end", "start", "nests too deeply"),
    ],
    ids=lambda value: value[:12],
)
def test_what_is_left_out_of_a_page_is_noted(html, text, words):
    reading = read(html)

    assert reading.text == text
    assert [words in note for note in reading.notes] == [True]


def test_a_page_that_is_all_script_says_so():
    with pytest.raises(Problem, match="only by running scripts"):
        read("<title>App</title><div id=root></div><script src=app.js></script>")


@pytest.mark.parametrize(("head", "charset"), [("<meta charset=gbk>", None), ("", "gbk")])
def test_a_declared_encoding_is_no_guess(head, charset):
    reading = read_file(f"{head}<p>北京".encode("gbk"), "page.html", charset=charset)

    assert (reading.text, reading.notes) == ("北京", [])
