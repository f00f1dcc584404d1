import pytest

from agents.documents.glimpses import MAX_ROWS, Part, of_document, of_table, read_head
from tests.support.workbooks import workbook


def table_in(data, is_whole=True):
    glimpse = of_table(read_head(data, is_whole=is_whole), is_whole=is_whole)
    return glimpse.parts[0].rows, glimpse.is_cut


@pytest.mark.parametrize(
    "data",
    [
        b'a,b\r\n"1,5","x\ny"\r\n',
        b'\xef\xbb\xbfa;b\n1,5;"x\ny"',
        'a\tb\n1,5\t"x\ny"\n'.encode("utf-16"),
    ],
)
def test_a_table_keeps_its_cells(data):
    assert table_in(data) == ([["a", "b"], ["1,5", "x\ny"]], False)


@pytest.mark.parametrize(
    ("data", "rows"),
    [
        (b"Sales\nTown;Sum\nUlm;1,5\n", [["Sales"], ["Town", "Sum"], ["Ulm", "1,5"]]),
        (b"1,5;2,5\n3,5;4\n", [["1,5", "2,5"], ["3,5", "4"]]),
        (b'"a, b, c";d\n1;2\n', [["a, b, c", "d"], ["1", "2"]]),
        (b"a, b, c\td\n1\t2\n", [["a, b, c", "d"], ["1", "2"]]),
        (b"a,b\n1;2;3,4\n", [["a", "b"], ["1;2;3", "4"]]),
        (b"Note\nTea; jam\nEggs\n", [["Note"], ["Tea; jam"], ["Eggs"]]),
        (b'a\tb\n"Hi\t1\nHo\t2\n', [["a", "b"], ['"Hi', "1"], ["Ho", "2"]]),
        (b'a\tb\n"Al" Bo\t1\n', [["a", "b"], ['"Al" Bo', "1"]]),
    ],
)
def test_a_table_is_not_parted_at_what_its_cells_hold(data, rows):
    assert table_in(data) == (rows, False)


def test_a_table_that_is_cut_says_so_and_shows_no_half_of_a_row():
    assert table_in("名,数\n北,100\n南,20万".encode()[:-1], is_whole=False) == (
        [["名", "数"], ["北", "100"]],
        True,
    )
    assert table_in(b"a\n" * 500) == ([["a"]] * (MAX_ROWS + 1), True)
    assert table_in(b"a," * 500)[1]
    assert table_in(b'a\t"b\nc"\n1\t"2', is_whole=False) == ([["a", "b\nc"]], True)


def test_a_workbook_gives_the_first_rows_of_every_sheet_as_they_are_written():
    odd = ["a*b*c", "x | y", "$5 to $6", "=1+1"]

    glimpse = of_document(workbook(Long=[[n] for n in range(1, 300)], Odd=[odd]), "a.xlsx")

    long_name, long, *rest = glimpse.parts
    assert (long_name.heading, long.rows[-1]) == ("Sheet: Long", ["100", "100"])
    assert rest == [Part(heading="Sheet: Odd"), Part(rows=[["Row", *"ABCD"], ["1", *odd]])]
    assert "Only the first 100 rows of a sheet are shown." in glimpse.notes
