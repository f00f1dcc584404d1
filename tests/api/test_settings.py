"""A person's own settings and saved prompts."""

from concurrent.futures import ThreadPoolExecutor

from agents.chats.deleting import hide_person
from agents.models import Profile, SavedPrompt
from agents.models.saved_prompt import MAX_PROMPTS
from tests.support.waiting import eventually

DEFAULTS = {"instructions": "", "timeZone": "UTC", "fixesTimeZone": False, "enterWhileLive": "stop"}


def test_a_change_leaves_the_other_settings_and_other_people_alone(alice, bob):
    assert alice.api.ok("PATCH", "/api/me", json={}) == DEFAULTS
    expected = DEFAULTS
    for change in (
        {"instructions": "é" * 5000},
        {"enterWhileLive": "queue"},
        {"timeZone": "Asia/Tokyo", "fixesTimeZone": True},
        {"instructions": ""},
    ):
        expected = expected | change
        assert alice.api.ok("PATCH", "/api/me", json=change) == expected

    assert alice.api.ok("PATCH", "/api/me", json=dict.fromkeys(DEFAULTS)) == expected
    assert bob.api.ok("GET", "/api/me") == DEFAULTS


def test_a_refused_change_saves_none_of_its_fields(alice):
    for bad in (
        {"instructions": "x" * 5001},
        {"instructions": "a\0"},
        {"enterWhileLive": "send"},
        {"timeZone": "Paris"},
        {"unknown": 1},
    ):
        assert alice.api.patch("/api/me", json={"instructions": "Hi"} | bad).status_code == 422

    assert alice.api.ok("GET", "/api/me") == DEFAULTS


def test_a_prompt_is_made_listed_changed_and_deleted(alice, bob):
    made = alice.api.post("/api/prompts", json={"name": " /Weekly\n report", "text": "Sum up:\n"})
    other = alice.api.ok("POST", "/api/prompts", json={"name": "bugs", "text": "Find bugs"})
    prompt = made.json()
    path = f"/api/prompts/{prompt['id']}"

    assert (made.status_code, prompt["name"], prompt["text"]) == (201, "Weekly report", "Sum up:\n")
    assert alice.api.ok("GET", "/api/prompts") == {"prompts": [other, prompt]}
    assert bob.api.ok("GET", "/api/prompts") == {"prompts": []}
    for change in ({"text": "Shorter"}, {"name": "WEEKLY report"}):
        prompt |= change
        assert alice.api.ok("PATCH", path, json=change) == alice.api.ok("GET", path) == prompt
    alice.api.ok("DELETE", path)
    for gone in (path, "/api/prompts/nonsense"):
        assert alice.api.refusal("GET", gone) == "prompt_not_found"


def test_a_prompt_needs_words_and_a_name_of_its_own(alice, bob):
    good = {"name": "Été", "text": "x" * 10_000}
    names, texts = ["", " ", "/", "a\x07", "a\0", "x" * 61], ["", "\n", "a\0", "x" * 10_001]
    for bad in [*({"name": name} for name in names), *({"text": text} for text in texts)]:
        assert alice.api.post("/api/prompts", json=good | bad).status_code == 422

    for person in (alice, bob):
        person.api.ok("POST", "/api/prompts", json=good)
    other = alice.api.ok("POST", "/api/prompts", json=good | {"name": "Hiver"})

    for method, path in (("POST", "/api/prompts"), ("PATCH", f"/api/prompts/{other['id']}")):
        assert alice.api.refusal(method, path, json=good | {"name": "éTÉ"}) == "prompt_exists"


def test_the_last_place_for_a_prompt_goes_to_one_of_several_requests(alice):
    stored = (SavedPrompt(user=alice.user, name=f"{n}", text="A") for n in range(MAX_PROMPTS - 1))
    SavedPrompt.objects.bulk_create(stored)
    api = alice.api

    with ThreadPoolExecutor() as pool:
        replies = pool.map(lambda n: api.post("/api/prompts", json={"name": n, "text": "A"}), "abc")

    errors = sorted(reply.json().get("error", "") for reply in replies)
    assert errors == ["", "too_many_prompts", "too_many_prompts"]


def test_settings_and_prompts_go_with_their_person(alice, root):
    alice.api.ok("PATCH", "/api/me", json={"instructions": "Be brief."})
    alice.api.ok("POST", "/api/prompts", json={"name": "a", "text": "A"})

    hide_person(alice.user, root.user)

    eventually(lambda: not Profile.objects.exists() and not SavedPrompt.objects.exists())
