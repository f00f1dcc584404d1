import ast
import gettext
import re
from uuid import uuid4

import pytest
from django.conf import settings

CATALOGUES = sorted(settings.LOCALE_PATHS[0].glob("*/LC_MESSAGES/*.po"))
PLACEHOLDER = re.compile(r"%\(\w+\)s|%%|\{[^{}]+\}|<[^>]+>")


def entries_of(catalogue):
    """Each source and its translation, under the key that a compiled catalogue gives it."""
    for block in catalogue.read_text().split("\n\n")[1:]:
        fields = re.findall(r'^(msg\S+) ((?:".*"\n?)+)', block, re.MULTILINE)
        entry = {name: ast.literal_eval(f"({text})") for name, text in fields}
        key = "\x04".join(entry[name] for name in ("msgctxt", "msgid") if name in entry)
        if "msgstr" in entry:
            yield key, entry["msgid"], entry["msgstr"]
        for name in (name for name in entry if name.startswith("msgstr[")):
            yield (key, int(name[7:-1])), entry["msgid_plural"], entry[name]


@pytest.mark.parametrize("catalogue", CATALOGUES, ids=lambda path: f"{path.parts[-3]}-{path.stem}")
def test_a_catalogue_is_whole_and_compiled(catalogue):
    entries = list(entries_of(catalogue))
    with catalogue.with_suffix(".mo").open("rb") as file:
        compiled = gettext.GNUTranslations(file)._catalog
    del compiled[""]

    for _, source, text in entries:
        assert text, source
        assert sorted(PLACEHOLDER.findall(text)) == sorted(PLACEHOLDER.findall(source))
        assert text.count('"') <= source.count('"'), "It would end an attribute."
    assert compiled == {key: text for key, _, text in entries}, "Run scripts/translations."


def test_the_api_refuses_a_page_in_its_language_and_a_program_in_english(alice):
    path, chinese = f"/api/runs/{uuid4()}/stop", {"Accept-Language": "zh-CN,zh;q=0.9"}
    from_a_page = chinese | {"X-CSRFToken": alice.site.cookies["csrftoken"]}

    assert alice.site.post(path, headers=from_a_page).json()["message"].startswith("该运行不存在")
    assert alice.api.post(path, headers=chinese).json()["message"].startswith("That run does not")
