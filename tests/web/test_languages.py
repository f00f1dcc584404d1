import ast
import gettext
import re
from html import unescape
from uuid import uuid4

import pytest
from django.conf import settings
from django.utils.translation import override

from agents.models import Document, Import, Provider, Run, Step
from agents.web.translating import translated
from tests.support.waiting import eventually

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


def in_chinese(person, path):
    return unescape(person.site.get(path, headers={"Accept-Language": "zh-CN"}).text)


def test_a_providers_error_is_translated_around_its_own_words(alice, chat, provider):
    run = alice.api.say(chat)
    provider.next_call().reply(500, {"error": {"message": "Stop {it}, sk-very-secret"}})
    english = "The model's server failed with HTTP 500. It said: Stop {it}, [key]"

    assert alice.api.ended(run)["error"]["message"] == english
    page = in_chinese(alice, f"/chats/{chat}")
    assert "模型服务器出错（HTTP 500）。 对方的说明：Stop {it}, [key]" in page
    assert "very-secret" not in str(Run.objects.values().get())

    Run.objects.update(wordings=None)  # As an earlier release, or an import, leaves it.
    assert english in in_chinese(alice, f"/chats/{chat}")


def test_english_that_was_rewritten_is_not_shown_as_its_old_wording(alice, chat, provider):
    run = alice.api.say(chat)
    provider.next_call().reply(500, {})
    alice.api.ended(run)

    Run.objects.update(error_message="Something else happened.")

    assert "Something else happened." in in_chinese(alice, f"/chats/{chat}")


def test_a_note_and_a_reason_to_retry_are_kept_translatable(alice, chat, provider, equip):
    equip("assistant", "gone", "lost")
    Provider.objects.update(max_retries=1)
    alice.api.say(chat)
    provider.next_call().reply(503, {}, Retry_After=100)
    eventually(Step.objects.exclude(retry_at=None).exists)

    page = in_chinese(alice, f"/chats/{chat}")

    assert "这些工具已不再安装：gone" in page
    assert "模型服务器出错（HTTP 503）。" in page


def test_a_limit_that_stopped_a_run_is_kept_translatable(alice, chat, provider, equip):
    equip("assistant", max_tokens=1000)
    run = alice.api.say(chat)
    provider.next_call().say(*["Many more words. "] * 1000)
    alice.api.ended(run)

    assert "单次回答 1,000 token 的上限" in in_chinese(alice, f"/chats/{chat}")


def test_a_documents_problem_is_kept_translatable(sam):
    files = {"file": ("notes.docx", b"PK\x03\x04" + bytes(100))}
    sam.api.ok("POST", "/api/agents/assistant/documents/upload", files=files)

    document = eventually(Document.objects.filter(state=Document.State.FAILED).first)

    assert document.problem == "It is damaged, or is not DOCX. Open it, and save it again."
    with override("zh-hans"):
        assert translated(document.problem) == "文件已损坏，或不是 DOCX。请打开后重新保存。"


def test_an_imports_status_is_in_the_pages_language(alice):
    Import.objects.create(user=alice.user, name="a.zip", size=9, state="done")

    assert "查看你的对话" in in_chinese(alice, "/transfer/status")
