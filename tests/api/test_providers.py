import pytest

from agents.models import Provider
from tests.support.gauged import gauged


@pytest.fixture
def path(provider):
    return f"/api/providers/{Provider.objects.get().pk}"


def test_a_provider_is_added_and_tested_and_never_gives_its_secrets_back(sam, scripted):
    scripted.answer_with(lambda call: call.say("Hi"))
    secrets = {"apiKey": "sk-secret", "headers": {"X-Team": "secret-team"}}

    added = sam.api.ok("POST", "/api/providers", json={"baseUrl": scripted.url, **secrets})
    assert (added["isDefault"], added["canCallTools"], scripted.connections) == (True, True, [])
    tested = sam.api.ok("POST", f"/api/providers/{added['id']}/test")

    assert (tested["ok"], tested["provider"]["models"][0]["name"]) == (True, "scripted")
    sent = scripted.calls[0].headers
    assert (sent["Authorization"], sent["X-Team"]) == ("Bearer sk-secret", "secret-team")
    assert "secret" not in f"{added}{tested}{sam.api.ok('GET', '/api/providers')}"


def test_a_change_leaves_the_rest_as_it_was(sam, path):
    before, changes = sam.api.ok("GET", path), {"maxConcurrent": 2, "inputPrice": "1.5"}

    assert sam.api.ok("PATCH", path, json=changes) == before | changes
    assert sam.api.ok("PATCH", path, json={"apiKey": None}) == before | changes | {"hasKey": False}


def test_the_default_moves(sam, path, provider):
    other = sam.api.ok("POST", "/api/providers", json={"baseUrl": provider.url})
    assert not other["isDefault"]

    assert sam.api.ok("PATCH", f"/api/providers/{other['id']}", json={"isDefault": True})[
        "isDefault"
    ]
    assert not sam.api.ok("GET", path)["isDefault"]


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"baseUrl": "http://elsewhere.invalid"}, "apiKey: Enter the key again"),
        ({"headers": {"A": "b\nC: d"}}, "headers:"),
        ({"maxConcurrent": 0}, "maxConcurrent:"),
        ({"key": "sk-misspelt"}, "key:"),
    ],
)
def test_a_bad_change_is_refused_by_name(sam, path, fields, words):
    before = sam.api.ok("GET", path)

    assert sam.api.patch(path, json=fields).json()["message"].startswith(words)
    assert sam.api.ok("GET", path) == before


def test_the_environments_provider_keeps_its_address(sam):
    path = f"/api/providers/{Provider.objects.create(kind='environment', name='Env').pk}"

    assert "this kind" in sam.api.patch(path, json={"baseUrl": "http://a.invalid"}).text


def test_a_check_reports_a_failure_or_its_findings(sam, path, provider):
    provider.answer_with(lambda call: call.reply(401, {}))
    failed = sam.api.ok("POST", f"{path}/test")
    provider.answer_with(gauged("/slots"))
    checked = sam.api.ok("POST", f"{path}/stop-check")

    assert (failed["ok"], "refused the API key" in failed["message"]) == (False, True)
    assert checked["provider"]["stopCheck"]["mid_stream"]["outcome"] == "freed"


@pytest.mark.postgres
def test_no_save_or_upload_keeps_its_connection(sam, path):
    for _ in range(6):  # The pool has five to spare.
        sam.api.ok("PATCH", path, json={})
        sam.api.ok("POST", "/api/attachments/upload", files={"file": ("a.gif", b"GIF89a")})
        sam.api.ok(
            "POST", "/api/agents/assistant/documents/upload", files={"file": ("a.txt", b"a")}
        )
