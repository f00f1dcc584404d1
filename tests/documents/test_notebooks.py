import json

import pytest

from agents.documents.readers import read_file

BASE64 = "iVBORw0K" * 50


def read(*cells):
    notebook = {"metadata": {"language_info": {"name": "python"}}, "cells": cells}
    return read_file(json.dumps(notebook).encode(), "a.ipynb")


def code(source, *outputs):
    return {"cell_type": "code", "source": source, "outputs": outputs}


def result(forms):
    return {"output_type": "execute_result", "data": forms}


def test_cells_come_in_order_with_what_they_printed():
    reading = read(
        {"cell_type": "markdown", "source": ["# Sales\n", "By month."]},
        code(["if a:\n", "    print('```')"], {"output_type": "stream", "text": ["417\n"]}),
    )

    assert reading.text == (
        "[Cell 1]\n# Sales\nBy month.\n\n"
        "[Cell 2]\n````python\nif a:\n    print('```')\n````\n\nOutput:\n```\n417\n```"
    )
    assert reading.notes == []


@pytest.mark.parametrize(
    ("output", "shown"),
    [
        (result({"text/html": "<table><tr><td><td>4</table>", "text/plain": "<T>"}), "|  | 4 |"),
        (result({"text/latex": "$x^2$", "text/plain": "<Math>"}), "Output:\n$x^2$"),
        (result({"application/json": {"é": 1}, "text/plain": "<JSON>"}), '{"é": 1}'),
        (
            {
                "output_type": "error",
                "ename": "KeyError",
                "evalue": "'a'",
                "traceback": ["\x1b[31mline 1\x1b[0m", "\x1b[31mKeyError\x1b[0m: 'a'"],
            },
            "Error:\n```\nline 1\nKeyError: 'a'\n```",
        ),
    ],
)
def test_an_output_is_given_in_its_fullest_form_that_is_text(output, shown):
    assert shown in read(code("x", output)).text


def test_pictures_are_counted_and_their_data_is_never_passed_on():
    reading = read(
        code("plot()", result({"image/png": BASE64, "text/plain": "<Figure>"})),
        {"source": f"![](data:image/png;base64,{BASE64})"},
        {"source": "![](attachment:a.png)", "attachments": {"a.png": {"image/png": BASE64}}},
    )

    assert "iVBOR" not in reading.text
    assert reading.notes == ["Pictures and charts that were left out: 3."]


@pytest.mark.parametrize("text", ['{"cells": [', "[]", '{"worksheets": []}'])
def test_a_broken_notebook_is_read_as_text_and_says_so(text):
    reading = read_file(text.encode(), "a.ipynb")

    assert reading.text == text
    assert "damaged or very old notebook" in reading.notes[0]
