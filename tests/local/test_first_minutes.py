"""Choosing a model to download, and asking it something before it has arrived."""

import shutil

import pytest
from django.conf import settings
from django.urls import reverse

from agents.models import Provider
from tests.support.provider import task
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

WEIGHTS = b"GGUF" + bytes(2_000_000)


@pytest.fixture
def folder():
    yield settings.DATA_DIR / "models"
    shutil.rmtree(settings.DATA_DIR / "models", ignore_errors=True)


@pytest.fixture
def start(folder, sam, hub, fake_llama, start_server):
    """Starts a server, and returns sam's two clients of it."""

    def start():
        server = start.server = start_server(HF_ENDPOINT=hub.url)
        return sam.api_at(server), sam.site_at(server)

    yield start
    start.server.end()
    assert "Traceback" not in start.server.log, start.server.log


@pytest.fixture
def downloading(start, hub):
    hub.files["Qwen3-0.6B-Q8_0.gguf"], hub.halfway = WEIGHTS, "hold"
    api, site = start()
    site.submit("/model", source="download", hub_model="Qwen3-0.6B")
    until_shown(site, "1 of 2 MB")
    return api, site


def until_shown(site, words):
    eventually(lambda: words in site.get("/model/progress").text)


def ask_and_wait(api, chat=None):
    run = api.say(chat or api.new_conversation())
    api.until(run, lambda found: any(step["state"] == "queued" for step in found["steps"]))
    return run


def test_a_question_waits_for_the_download_and_stopping_another_ends_neither(downloading, hub):
    api, site = downloading
    chat, other = api.new_conversation(), api.new_conversation()
    run, stopped = ask_and_wait(api, chat), ask_and_wait(api, other)
    assert "It will answer as soon as it is ready" in site.get(f"/chats/{chat}").text

    api.stop(stopped)
    hub.released.set()

    ended = api.ended(run)
    assert (ended["state"], ended["steps"][0]["note"]) == ("done", "")
    assert api.messages(chat)[-1] == ("assistant", "Hi", "complete")
    assert hub.ranges == [None]
    ended = api.run(stopped)
    assert (ended["state"], ended["stop"]["phase"]) == ("stopped", "queued")
    assert (ended["usage"]["promptTokens"], ended["steps"][0]["note"]) == (0, "")
    assert [role for role, *_ in api.messages(other)] == ["user"]


def test_a_cancelled_download_fails_the_question_and_says_so(downloading):
    api, site = downloading
    run = ask_and_wait(api)

    site.post("/model/cancel")

    ended = api.ended(run)
    assert (ended["state"], ended["error"]["code"]) == ("failed", "model_not_ready")
    assert "was cancelled. An admin can resume it." in ended["error"]["message"]


def test_a_failed_download_fails_the_question_with_its_cause_and_so_the_next(downloading, hub):
    api, _ = downloading
    run = ask_and_wait(api)

    hub.halfway = "drop"
    hub.released.set()

    for each in (api.ended(run), api.ended(api.say(api.new_conversation()))):
        assert "could not be downloaded. The download was interrupted" in each["error"]["message"]


def test_another_default_ends_the_wait(downloading, scripted):
    api, site = downloading
    run = ask_and_wait(api)

    site.submit("/model", source="remote", base_url=scripted.url)

    assert "no longer in use" in api.ended(run)["error"]["message"]


def test_a_waiting_question_is_answered_by_a_model_that_is_chosen_meanwhile(downloading, folder):
    api, site = downloading
    run = ask_and_wait(api)
    (folder / "Qwen3-4B.gguf").write_bytes(WEIGHTS)

    site.submit("/model", source="download", hub_model="Qwen3-4B")

    ended = api.ended(run)
    assert (ended["state"], ended["steps"][0]["name"]) == ("done", "Qwen3-4B")


def test_a_delegate_waits_too_and_its_failure_is_a_result(downloading, scripted, equip):
    api, site = downloading
    remote = Provider.objects.create(name="Remote", base_url=scripted.url, model="scripted")
    equip("assistant", delegates=[equip("writer")], provider=remote)
    run = api.say(api.new_conversation())
    scripted.next_call().use(task("writer", "Write"))
    api.until(run, lambda found: found["steps"][-1]["state"] == "queued")

    site.post("/model/cancel")

    call = scripted.next_call()
    assert "was cancelled" in call.results[0]
    call.say("Sorry").finish()
    assert [s["state"] for s in api.ended(run)["steps"] if s["agentId"] == "writer"] == ["failed"]


def test_a_check_of_the_provider_does_not_wait(downloading):
    _, site = downloading

    response = site.post(reverse("test_provider", args=[Provider.objects.get().pk]))

    assert "still downloading" in response.text


def test_the_fallback_becomes_the_choice_and_the_hub_is_not_asked_again(start, hub, tiny_model):
    hub.files = tiny_model
    _, site = start()
    site.submit("/model", source="download", hub_model="Qwen3-4B")
    until_shown(site, "SmolLM2-1.7B is ready")
    assert "The hub refused Qwen3-4B" in site.get("/model").text
    start.server.end()
    hub.files, hub.ranges = {"Qwen3-4B-Q4_K_M.gguf": WEIGHTS}, []

    _, site = start()

    until_shown(site, "SmolLM2-1.7B is ready")
    assert (Provider.objects.get().model, hub.ranges) == ("SmolLM2-1.7B", [])


def test_the_composer_names_the_fallback_while_that_is_on_its_way(start, hub, tiny_model):
    hub.files, hub.halfway = tiny_model, "hold"
    _, site = start()
    site.submit("/model", source="download", hub_model="Qwen3-4B")
    until_shown(site, "Downloading SmolLM2-1.7B")

    assert 'data-name="SmolLM2-1.7B"' in site.get("/agents/assistant").text


def test_an_earlier_releases_model_outlasts_the_upgrade_and_a_save(start, folder, hub):
    folder.mkdir(exist_ok=True)
    (folder / "SmolLM2-360M.gguf").write_bytes(WEIGHTS)
    Provider(kind="local", name="This machine").save_as_default()
    _, site = start()
    until_shown(site, "SmolLM2-360M is ready")

    assert 'value="SmolLM2-360M" checked' in site.get("/model").text
    assert site.submit("/model", source="download").is_redirect
    assert "SmolLM2-360M is ready" in site.get("/model").text
