"""A token's own allowance, models, expiry and pause."""

from datetime import timedelta

import pytest
from django.utils import timezone

from agents.api import token_limits
from agents.api.urls import routes
from agents.errors import RunFailure
from agents.models import Allowance, AuditEntry, Charge, Run, Token
from agents.runs.token_rules import token_for_call
from tests.loop.test_limits import chatter
from tests.support.client import Api
from tests.support.offers import offer
from tests.support.waiting import PATIENCE, eventually

HELLO = [{"role": "user", "content": "Hello"}]


@pytest.fixture
def make(alice, server, cleanup):
    """Makes a token of alice's, and returns its client and its address in the API."""

    def make(owner=alice, **limits):
        made = owner.api.ok("POST", "/api/tokens", json={"name": "Coder", **limits})
        return cleanup.enter_context(Api(server.url, made["token"])), f"/api/tokens/{made['id']}"

    return make


def refusal_to_send(api, chat, **fields):
    reply = api.post(f"/api/conversations/{chat}/messages", json={"text": "More", **fields})
    return reply.status_code, *reply.json().values()


def in_days(days):
    return (timezone.now() + timedelta(days)).isoformat()


def test_its_allowance_ends_a_stream_and_every_further_way_to_start(make, alice, chat, provider):
    coder, address = make(dailyTokens=120)
    Allowance.objects.create(daily_tokens=10**6)
    provider.answer_with(chatter)

    run = coder.ended(coder.say(chat))

    assert (run["stop"]["reason"], run["stop"]["limit"]) == ("budget", "dailyTokens")
    status, code, message = refusal_to_send(coder, chat)
    assert (status, code) == (429, "budget_exceeded")
    assert "120 tokens a day for the token “Coder”" in message
    for verb in ("continue", "regenerate", "edit", "wrap-up"):
        path = f"/api/runs/{run['id']}/{verb}"
        assert coder.refusal("POST", path, json={"text": "A"}) == "budget_exceeded", verb
    reply = coder.post("/v1/chat/completions", json={"model": "assistant", "messages": HELLO})
    assert reply.json()["error"]["code"] == "budget_exceeded"
    usage = coder.ok("GET", "/api/usage")
    assert usage["tokenAllowance"] == [{"name": "dailyTokens", "amount": "120", "used": "120"}]
    assert [each["amount"] for each in usage["allowance"]] == ["1000000"]
    assert coder.ok("GET", "/api/tokens")["tokens"][0]["spentToday"]["tokens"] == 120
    alice.api.ok("DELETE", address)
    assert [each["name"] for each in alice.api.ok("GET", "/api/usage")["byToken"]] == ["Coder"]
    alice.api.stop(alice.api.say(chat))


def test_a_limit_that_is_set_during_an_answer_holds_at_once(make, alice, chat, provider):
    coder, address = make()
    run = coder.say(chat)
    call = provider.next_call().say("Once")
    coder.received(run, "Once")

    alice.api.ok("PATCH", address, json={"monthlyTokens": 10})
    chatter(call)

    assert coder.ended(run)["stop"]["limit"] == "monthlyTokens"


def test_it_may_use_only_its_agents_and_models(make, alice, chat, provider, equip):
    equip("writer")
    for name in ("small", "large"):
        offer(name)
    coder, _ = make(models=["assistant", "Scripted/small"])

    assert [m["id"] for m in coder.ok("GET", "/api/models")["models"]] == ["Scripted/small"]
    assert refusal_to_send(coder, coder.new_conversation("writer"))[:2] == (
        403,
        "model_not_allowed",
    )
    assert "may not use Scripted/large" in refusal_to_send(coder, chat, model="Scripted/large")[2]
    run = coder.say(chat, model="Scripted/small")
    assert provider.next_call().body["model"] == "small"
    redirect = f"/api/runs/{run}/steps/1/redirect"
    assert coder.refusal("POST", redirect, json={"model": "Scripted/large"}) == "model_not_allowed"
    coder.stop(run)
    for models in (["nobody"], []):
        assert (
            alice.api.post("/api/tokens", json={"name": "A", "models": models}).status_code == 422
        )
    assert Token.objects.count() == 2


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"allowed_models": ["writer"]}, "model_not_allowed"),
        ({"expires_at": timezone.now()}, "token_expired"),
        ({"paused_at": timezone.now()}, "token_paused"),
        ({"revoked_at": timezone.now()}, "invalid_token"),
    ],
)
def test_it_is_read_again_before_each_model_call(make, alice, chat, provider, equip, change, code):
    equip("assistant", "echo")
    run = make()[0].say(chat)
    call = provider.next_call()

    Token.objects.filter(name="Coder").update(**change)
    call.use(("echo", {"text": "Hi"}))

    assert alice.api.ended(run)["state"] == "failed"
    assert (Run.objects.get().error_code, Charge.objects.count()) == (code, 1)


def test_a_token_that_an_earlier_release_deleted_counts_as_revoked(alice):
    with pytest.raises(RunFailure, match="revoked"):
        token_for_call(Run(token_id=Token().pk))


def test_an_expired_token_is_refused_until_it_is_extended(make, alice):
    coder, address = make(expiresAt=in_days(1))
    Token.objects.filter(name="Coder").update(expires_at=timezone.now())

    assert (coder.get("/api/me").status_code, coder.refusal("GET", "/api/me")) == (
        401,
        "token_expired",
    )
    for bad in (in_days(-1), in_days(4000), "2030-01-01T00:00", "9999-12-31T23:59:59-12:00"):
        assert alice.api.patch(address, json={"expiresAt": bad}).status_code == 422
    assert alice.api.ok("PATCH", address, json={"expiresAt": None})["expiresAt"] is None
    assert coder.get("/api/me").is_success


def test_a_pause_stops_its_runs_alone_and_only_staff_undo_staffs(
    make, alice, sam, answering, provider
):
    coder, address = make()
    chat = coder.new_conversation()
    run, call = coder.say(chat), provider.next_call()
    queued = coder.say(chat, whenBusy="queue")

    for _ in range(2):
        assert sam.api.ok("POST", f"{address}/pause")["pausedBy"] == "sam"

    assert call.hung_up.wait(PATIENCE)
    assert alice.api.ended(run)["stop"]["reason"] == "admin"
    assert [alice.api.run(each)["state"] for each in (answering[0], queued)] == ["running", "held"]
    assert refusal_to_send(coder, chat)[:2] == (403, "token_paused")
    assert alice.api.ok("POST", f"{address}/pause")["isPausedByStaff"]
    assert alice.api.refusal("POST", f"{address}/resume") == "staff_only"
    sam.api.ok("POST", f"{address}/resume")
    for verb in ("pause", "resume"):
        assert not alice.api.ok("POST", f"{address}/{verb}")["isPausedByStaff"]
    assert coder.get("/api/me").is_success
    assert list(AuditEntry.objects.filter(by="sam").values_list("action", "target", "run_ids")) == [
        ("resume_token", "“Coder” (alice)", []),
        ("pause_token", "“Coder” (alice)", [run]),
    ]


def test_a_clients_loop_ends_with_a_pause_and_goes_on_after_it(make, alice, provider):
    offer("small")
    coder, address = make(models=["Scripted/small"])
    body = {"model": "Scripted/small", "messages": HELLO, "stream": True}
    assert [model["id"] for model in coder.ok("GET", "/v1/models")["data"]] == ["Scripted/small"]
    assert coder.post("/v1/chat/completions", json=body | {"model": "assistant"}).is_client_error

    with coder.stream("POST", "/v1/chat/completions", json=body) as reply:
        call = provider.next_call().say("Once")
        alice.api.ok("POST", f"{address}/pause")
        assert call.hung_up.wait(PATIENCE)
        reply.read()

    # A long session's request is larger than any that a stranger may send.
    refused = coder.post("/v1/chat/completions", json=body | {"user": "u" * 5_000_000})
    assert (refused.status_code, refused.json()["error"]["code"]) == (400, "token_paused")
    assert "paused the token “Coder”" in refused.text
    assert refused.headers["X-Should-Retry"] == "false"
    alice.api.ok("POST", f"{address}/resume")
    provider.answer_with(lambda call: call.say("Done").finish())
    assert "Done" in coder.post("/v1/chat/completions", json=body).text


def test_a_queued_message_keeps_its_token(make, chat, answering, provider):
    queued = make()[0].say(chat, whenBusy="queue")

    answering[1].finish()
    provider.next_call().say("Done").finish()

    charge = eventually(Charge.objects.filter(token__name="Coder").first)
    assert Run.objects.get(pk=queued).steps.get().pk == charge.pk


def test_only_staff_change_the_limits_that_staff_have_set(make, alice, bob, sam):
    _, address = make(dailyCost="2.5")

    changed = sam.api.ok("PATCH", address, json={"dailyTokens": 5})

    assert (changed["dailyTokens"], changed["dailyCost"], changed["user"]) == (5, "2.5", "alice")
    assert changed in sam.api.ok("GET", "/api/tokens?scope=all")["tokens"]
    assert sam.api.ok("GET", "/api/allowances")["allowances"] == []
    assert alice.api.refusal("PATCH", address, json={"dailyTokens": None}) == "staff_only"
    assert "only staff can change" in alice.site.submit(address.removeprefix("/api")).text
    assert bob.api.refusal("PATCH", address, json={}) == "token_not_found"
    assert bob.api.refusal("GET", "/api/tokens?scope=all") == "staff_only"
    assert AuditEntry.objects.get().target.startswith("“Coder” (alice): daily_tokens=5")
    sam.api.ok("PATCH", address, json={"dailyTokens": None, "dailyCost": None})
    assert alice.api.ok("PATCH", address, json={"dailyTokens": 9})["dailyTokens"] == 9


def test_a_limited_token_cannot_shed_its_limits(make, root, provider):
    run = root.api.say(root.api.new_conversation())
    ways_in = ["POST /tokens", "POST /invites", "POST /people", "POST /people/alice/reset-link"]
    spending = ["PUT /allowances", "POST /my/agents", "PATCH /agents/assistant"]
    spending += [f"POST /runs/{run}/notes", f"POST /runs/{run}/wrap-up"]

    for limits in ({"dailyTokens": 10**6}, {"models": ["assistant"]}, {"expiresAt": in_days(1)}):
        limited, address = make(root, **limits)
        own = address.removeprefix("/api")
        closed = [*ways_in, f"PATCH {own}", f"POST {own}/resume"]
        for route in closed + ([] if "expiresAt" in limits else spending):
            method, path = route.split()
            assert limited.refusal(method, f"/api{path}", json={}) == "token_limited", route

    assert limited.put("/api/allowances", json={}).is_success
    assert make(root, dailyTokens=0)[0].stop(run)


def test_each_route_that_is_open_to_a_limited_token_exists():
    listed = token_limits.OPEN_ROUTES | token_limits.ROUTES_FOR_OWN_RUNS

    assert listed - {str(route.pattern) for route in routes} == set()


def test_the_pages_make_limit_and_pause_a_token(alice, sam):
    day = in_days(3)[:10]
    bad = alice.site.submit("/tokens", name="Laptop", expires_on="2001-01-01")
    assert ("within the next ten years" in bad.text, Token.objects.exists()) == (True, False)
    alice.site.submit("/tokens", name="Laptop", daily_cost="3", models="assistant", expires_on=day)
    token = Token.objects.get()
    assert (token.daily_cost, token.allowed_models) == (3, ["assistant"])
    page, exact = f"/tokens/{token.pk}", token.expires_at + timedelta(hours=5)

    Token.objects.update(expires_at=exact, allowed_models=["gone"])
    alice.site.submit(page, monthly_tokens="70", models="gone", expires_on=day)

    token.refresh_from_db()
    assert (token.daily_cost, token.allowed_models, token.expires_at) == (None, ["gone"], exact)
    assert "70 tokens a month" in sam.site.get("/manage/tokens").text
    assert (
        sam.site.post(f"{page}/pause", data={"next": "//a.test"}).headers["Location"] == "/tokens"
    )
    alice.site.post(f"{page}/resume")
    assert "only staff can resume it" in alice.site.get("/tokens").text
    sam.site.post(f"{page}/resume")
    assert not Token.objects.get().is_paused
