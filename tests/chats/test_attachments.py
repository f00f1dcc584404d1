from base64 import b64encode

import pytest
from django.core.files.storage import default_storage

from agents.models import Attachment, Provider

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


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [
        ("a.png", b"<svg/>", "not a PNG"),
        ("a.exe", b"MZ\0\0\1", "It is a program"),
        ("a.txt", b"", "empty"),
        ("a.png", PNG + bytes(10 * 2**20), "10 MiB"),
    ],
    ids=range(4),
)
def test_a_file_that_cannot_be_attached_says_why(alice, name, data, words):
    assert words in upload(alice.site, name, data).json()["message"]
    assert not Attachment.objects.exists()
