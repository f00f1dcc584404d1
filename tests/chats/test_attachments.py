from base64 import b64encode

import pytest
from django.core.files.storage import default_storage
from django.utils import timezone

from agents import db
from agents.chats.uploads import UNSENT_FOR
from agents.models import Attachment, Provider, TextPart
from agents.runner.upkeep import delete_forgotten_uploads
from agents.runs.choosing import offered_models
from tests.support.files import LEDGER, store_file
from tests.support.offers import offer

PNG = b"\x89PNG\r\n\x1a\n" + bytes(20)
PAGE = b"<p>Ten days</p><script>alert(1)</script>"


def upload(client, name, data):
    return client.post("/api/attachments/upload", files={"file": (name, data, "text/html")})


def test_documents_and_images_reach_the_model_and_are_never_served_as_pages(alice, chat, provider):
    Provider.objects.update(can_see_images=True)
    page, image = (
        upload(alice.site, *f).json()["id"] for f in [("年假.html", PAGE), ("a.html", PNG)]
    )

    run = alice.api.say(chat, "", attachments=[page, image])

    text, picture = provider.next_call().messages[0][1]
    assert f"[Attached file: 年假.html]\n{PAGE.decode()}\n" in text["text"]
    assert picture["image_url"]["url"] == f"data:image/png;base64,{b64encode(PNG).decode()}"
    served = [alice.site.get(f"/api/attachments/{pk}") for pk in (page, image)]
    assert [r.headers["Content-Type"] for r in served] == ["application/octet-stream", "image/png"]
    assert served[0].headers["Content-Disposition"].startswith("attachment")
    assert (served[0].content, "sandbox" in served[1].headers["Content-Security-Policy"]) == (
        PAGE,
        True,
    )
    alice.api.stop(run)
    Provider.objects.update(can_see_images=False)
    alice.api.act(run, "regenerate")
    assert "[Attached image: a.html]" in provider.next_call().messages[0][1]
    stored = list(Attachment.objects.values_list("file", flat=True))
    alice.api.delete(f"/api/conversations/{chat}")
    assert not any(map(default_storage.exists, stored))


def test_a_send_is_refused_whole_for_an_image_that_is_unwelcome_or_not_ones_own(
    alice, bob, chat, provider
):
    path = f"/api/conversations/{chat}/messages"
    for person, code in [(alice, "images_not_supported"), (bob, "attachment_not_found")]:
        body = {"text": "Look", "attachments": [upload(person.api, "a.png", PNG).json()["id"]]}

        assert alice.api.refusal("POST", path, json=body) == code

    assert (alice.api.messages(chat), Attachment.objects.filter(conversation=None).count()) == (
        [],
        2,
    )


def test_an_unsent_file_is_removed_with_all_of_its_text_by_its_uploader_alone(alice, bob):
    path = f"/api/attachments/{store_file(alice.user, 'a.txt', 'x' * 900_000).pk}"

    assert (bob.api.delete(path).status_code, TextPart.objects.count()) == (404, 2)
    assert bob.site.get("/agents/assistant/remarks", params={"file": path[-36:]}).json() == {}
    assert bob.site.get("/agents/assistant/remarks", params={"file": "x"}).status_code == 404
    assert alice.api.delete(path).status_code == 204
    assert (Attachment.objects.count(), TextPart.objects.count()) == (0, 0)


def test_remarks_are_for_the_model_that_would_answer(alice, provider):
    offer("large", can_see_images=True, context_tokens=1_000_000)
    Provider.objects.update(context_tokens=4096)
    image = upload(alice.site, "a.png", PNG).json()["id"]
    long = str(store_file(alice.user, "a.txt", LEDGER, ["Guessed."]).pk)
    [large] = offered_models(alice.user)

    def remarks(model):
        query = {"file": [image, long], "model": model}
        return alice.site.get("/agents/assistant/remarks", params=query).json()

    assert remarks(large)[long] == {"notes": ["Guessed."], "warning": None}
    assert remarks(large)[image]["warning"] is None
    assert "cannot see images" in remarks("")[image]["warning"]
    assert "Too long" in remarks("")[long]["warning"]


async def test_a_file_that_was_never_sent_or_never_whole_goes_after_a_day(transactional_db):
    for name in ("old.txt", "new.txt"):
        await db.write(store_file, None, name, "x" * 500_000)
    old = Attachment.objects.filter(name="old.txt")
    await db.write(old.update, created_at=timezone.now() - UNSENT_FOR)

    await delete_forgotten_uploads(None)

    assert await db.read(list, TextPart.objects.values_list("attachment__name")) == [("new.txt",)]
    assert not await db.read(old.exists)


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [
        ("a.png", b"<svg/>", "not a PNG"),
        ("a.xlsx", b"PK\3\4" + bytes(40), "damaged"),
        ("a.txt", b"", "empty"),
        ("a.png", PNG + bytes(10 * 2**20), "10 MiB"),
    ],
    ids=range(4),
)
def test_a_file_that_cannot_be_attached_says_why(alice, name, data, words):
    assert words in upload(alice.site, name, data).json()["message"]
    assert not Attachment.objects.exists()
