"""The images that a program sent, as the chat page and exports have them."""

import re
from base64 import b64encode, encodebytes
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agents.api.downloads import INERT
from agents.gateway.digests import digest_of
from agents.models import Attachment, ClientText, Message, Provider, Run, Step
from agents.transfer.chat_by_chat import import_file
from agents.transfer.rows import Importer
from agents.web.client_images import client_images_of
from agents.web.transcript import last_turns, visible_conversation
from tests.gateway.program import said, saying, using, with_image
from tests.support.pictures import data_url, noise, plain, saved

ADDRESS = "https://pictures.test/a.png?b=<c>"
NOT_AN_IMAGE = f"data:image/png;base64,{b64encode(b'<svg onload=alert(1)/>').decode()}"


@pytest.fixture
def hosted(program):
    """Only a hosted provider is given an image's address."""
    Provider.objects.update(preset="openai", wire="chat")


def path_of(program, url):
    return f"/api/conversations/{program.run.conversation_id}/images/{digest_of(url)}"


def page_of(alice, program):
    return alice.site.get(f"/chats/{program.run.conversation_id}").text


def show(program, url, text="Look"):
    program.history.append(with_image(text, url))
    program.step(saying(f"Seen {len(program.history)}"))


def placed(program):
    chat = program.run.conversation
    found = client_images_of(chat.pk, last_turns(chat))
    return {place: [each.digest for each in images] for place, images in found.items() if images}


def calls_of(run):
    return list(Step.objects.filter(run=run, is_clients=True).values_list("pk", flat=True))


def test_a_question_shows_its_image_which_is_served_as_its_bytes_say(program, alice, bob):
    jpeg = saved(noise(700, 700), "JPEG", quality=95)
    url = f"data:image/png;base64,{encodebytes(jpeg).decode().rstrip().rstrip('=')}"
    show(program, url)

    path = path_of(program, url)
    assert f'<img src="{path}"' in page_of(alice, program)
    served = alice.site.get(path)
    assert (served.content, served.headers["Content-Type"]) == (jpeg, "image/jpeg")
    assert {name: served.headers[name] for name in INERT} == INERT
    assert bob.site.get(path).status_code == 404
    elsewhere = f"/api/conversations/{bob.api.new_conversation()}/images/{digest_of(url)}"
    assert bob.site.get(elsewhere).status_code == 404


@pytest.mark.parametrize("url", [NOT_AN_IMAGE, data_url(1) + "é", "data:image/png;base64,A"])
def test_nothing_but_an_image_is_served(program, alice, url):
    show(program, url)

    instructions = path_of(program, program.system)
    assert ClientText.objects.filter(text=program.system).exists()
    for path in (path_of(program, url), instructions, instructions + "%00"):
        assert alice.site.get(path).status_code == 404


def test_an_address_is_only_text(program, hosted, alice):
    show(program, ADDRESS)

    page = page_of(alice, program)
    assert (
        page.count("pictures.test") == page.count(">https://pictures.test/a.png?b=&lt;c&gt;<") == 1
    )
    assert alice.site.get(path_of(program, ADDRESS)).status_code == 404


@pytest.mark.parametrize("are_ids_rewritten", [False, True])
def test_the_image_of_a_first_result_goes_to_its_call(coder, alice, are_ids_rewritten):
    reply = coder.ask("Go", using(("read", {}), ("shell", {})))
    calls = calls_of(coder.run)
    for number, call in enumerate(reply["tool_calls"] if are_ids_rewritten else ()):
        call["id"] = f"own{number}"
    coder.add_results("Text", with_image("Shot", data_url(2))["content"])
    coder.step(saying("One"))
    coder.history[-2:] = [coder.history[-2] | {"content": with_image("2", data_url(3))["content"]}]
    coder.step(saying("Two"))

    assert placed(coder) == {calls[1]: [digest_of(data_url(2))]}
    assert path_of(coder, data_url(2)) in page_of(alice, coder).split(f'id="row-{calls[1]}"')[1]


@pytest.mark.parametrize("count", [1, 2])
def test_an_image_after_the_results_goes_to_the_only_call_or_else_the_run(coder, alice, count):
    coder.ask("Go", using(*[("read", {"n": n}) for n in range(count)]))
    place = calls_of(coder.run)[0] if count == 1 else coder.run.pk
    coder.add_results(*["See below"] * count)
    coder.history += [with_image("Here", data_url(2)), with_image("Mine", data_url(3))]
    coder.history += [said("assistant", "Answered elsewhere")]
    coder.ask("And now?", saying("Done"))

    assert placed(coder) == {place: [digest_of(data_url(2))]}
    assert page_of(alice, coder).count(f'src="{path_of(coder, data_url(2))}"') == 1


def test_a_turn_that_a_person_continues_keeps_its_image(program, alice, provider):
    program.history.append(with_image("Look", data_url(2)))
    with ThreadPoolExecutor(1) as pool:
        pending = pool.submit(program.post)
        provider.next_call()
        program.run = Run.objects.get()
        alice.api.stop(program.run.pk)
        pending.result()
    continued = alice.api.ok("POST", f"/api/runs/{program.run.pk}/continue")["runId"]
    provider.next_call().say("Seen").finish()
    alice.api.ended(continued)

    assert path_of(program, data_url(2)) in page_of(alice, program)


def test_any_number_of_turns_takes_three_queries(coder):
    for width in (1, 2, 3):
        coder.history.append(with_image("Look", data_url(width)))
        coder.step(using(("read", {})))
        coder.add_results(with_image("Shot", data_url(width + 10))["content"])
        coder.step(saying(f"Seen {width}"))
    turns = last_turns(coder.run.conversation)

    with CaptureQueriesContext(connection) as queries:
        found = client_images_of(coder.run.conversation_id, turns)

    assert (sum(map(len, found.values())), len(queries)) == (6, 3)


def test_a_plain_chat_is_known_to_have_none_without_a_query(alice, chat):
    assert not visible_conversation(alice.user, chat).has_client_texts


def test_an_export_carries_the_images_of_questions_as_attachments(
    program, hosted, alice, bob, tmp_path
):
    for number, url in enumerate([data_url(2), ADDRESS, NOT_AN_IMAGE, data_url(2)]):
        show(program, url, f"Q{number}")
    export = alice.api.get(f"/api/conversations/{program.run.conversation_id}/export")
    (path := tmp_path / "export.json").write_bytes(export.content)

    def load(person):
        with path.open("rb") as file:
            return import_file(file, Importer.of(person.user, "assistant"))

    assert load(alice).added_messages == 0
    [chat] = load(bob).conversation_ids

    image = Attachment.objects.get()
    with_it = Message.objects.filter(conversation=chat, attachments=image)
    assert [question.text for question in with_it] == ["Q0", "Q3"]
    assert (image.image_type, image.is_unread) == ("image/png", False)
    assert re.fullmatch(r"image-\w{8}\.png", image.name)
    assert bob.site.get(f"/api/attachments/{image.pk}").content == plain(2)
