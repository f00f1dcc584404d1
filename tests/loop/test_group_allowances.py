"""An allowance that a group's members share."""

from datetime import timedelta
from decimal import Decimal
from uuid import uuid4

from django.contrib.auth.models import Group
from django.utils import timezone

from agents.models import Allowance, AuditEntry, Charge, GroupAllowance
from agents.runs.limits import standing_of, start_of_today
from tests.loop.test_limits import chatter_together, tokens_of


def test_members_spend_it_together_and_others_are_left_alone(alice, bob, sam, provider):
    Group.objects.create(name="R/D").user_set.set([alice.user, bob.user])
    Allowance.objects.create(user=alice.user)  # Her own has no limit, and replaces no group's.
    saved = sam.api.ok("PUT", "/api/group-allowances/R/D", json={"dailyTokens": 400})
    provider.answer_with(chatter_together(2))
    apis = [alice.api, bob.api]

    started = [api.say(api.new_conversation()) for api in apis]
    runs = [api.ended(run) for api, run in zip(apis, started, strict=True)]

    assert [(each["group"], each["dailyTokens"]) for each in saved["groups"]] == [("R/D", 400)]
    assert {run["stop"]["limit"] for run in runs} == {"dailyTokens"}
    assert 400 <= sum(map(tokens_of, runs)) <= 400 + 50 * len(runs)
    path = f"/api/conversations/{bob.api.new_conversation()}/messages"
    refused = bob.api.post(path, json={"text": "More"})
    assert refused.status_code == 429
    assert "400 tokens a day that the group “R/D” shares" in refused.json()["message"]
    usage = bob.api.ok("GET", "/api/usage")
    assert (usage["allowance"], usage["groupAllowances"][0]["group"]) == ([], "R/D")
    assert standing_of(sam.user.pk) == []
    assert sam.api.ok("DELETE", "/api/group-allowances/R/D")["groups"] == []
    assert standing_of(bob.user.pk) == []
    assert [entry.target for entry in AuditEntry.objects.all()] == [
        "Group R/D",
        "Group R/D: daily_tokens=400",
    ]


def test_every_allowance_that_applies_counts_its_own_period(alice, bob):
    for name, members in (("Both", [alice.user, bob.user]), ("Hers", [alice.user])):
        group = Group.objects.create(name=name)
        group.user_set.set(members)
        GroupAllowance.objects.create(group=group, monthly_cost="1.5")
    Allowance.objects.create(daily_tokens=100)
    flags = dict.fromkeys(["is_estimate", "was_finished", "was_cut_off"], False)
    spent = {"prompt_tokens": 3, "completion_tokens": 4, "cost_billionths": 10**8, **flags}
    for user in (alice.user, bob.user):
        for at in (timezone.now(), start_of_today().replace(day=1) - timedelta(seconds=1)):
            Charge.objects.create(id=uuid4(), user=user, at=at, **spent)

    standing = standing_of(alice.user.pk)

    assert [(limit.group, limit.amount, limit.used) for limit in standing] == [
        ("", 100, 7),
        ("Both", Decimal("1.5"), Decimal("0.2")),
        ("Hers", Decimal("1.5"), Decimal("0.1")),
    ]


def test_staff_set_and_remove_it_on_a_page(sam):
    page = f"/manage/allowances/groups/{Group.objects.create(name='Legal').pk}"

    assert "errorlist" in sam.site.submit(page, daily_tokens="-1").text
    sam.site.submit(page, daily_tokens="2000")

    assert "2,000 tokens a day" in sam.site.get("/manage/allowances/groups").text
    assert not Allowance.objects.exists()  # An earlier release would take it for everybody's.
    sam.site.submit(page, remove="")
    assert not GroupAllowance.objects.exists()
