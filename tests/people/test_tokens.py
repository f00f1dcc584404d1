import pytest

from agents.errors import Refusal
from agents.models import Token
from agents.people import tokens
from tests.people.conftest import shown_secret


def status_with(client, token):
    return client.get("/api/agents", headers={"Authorization": f"Bearer {token}"}).status_code


def test_a_token_from_the_page_is_shown_once_and_works_until_revoked(alice, visitor):
    token = shown_secret(alice.site.submit("/tokens", name="Laptop"))
    page = alice.site.get("/tokens").text

    assert ("Laptop" in page, token in page, status_with(visitor, token)) == (True, False, 200)
    alice.site.post(f"/tokens/{Token.objects.get().pk}/revoke")
    assert status_with(visitor, token) == 401


def test_only_its_owner_sees_and_revokes_a_token(alice, root, visitor):
    made = alice.api.ok("POST", "/api/tokens", json={"name": "CI"})

    assert [t["name"] for t in alice.api.ok("GET", "/api/tokens")["tokens"]] == ["CI", ""]
    assert made["id"] not in root.api.get("/api/tokens").text
    assert root.api.refusal("DELETE", f"/api/tokens/{made['id']}") == "token_not_found"
    assert status_with(visitor, made["token"]) == 200
    alice.api.ok("DELETE", f"/api/tokens/{made['id']}")
    assert status_with(visitor, made["token"]) == 401


def test_tokens_are_limited(alice, monkeypatch):
    monkeypatch.setattr(tokens, "MAX_TOKENS", 1)
    tokens.make(alice.user, "One")
    with pytest.raises(Refusal, match="at most 1"):
        tokens.make(alice.user, "Two")
