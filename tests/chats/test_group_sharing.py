import pytest
from django.contrib.auth.models import Group

from agents.chats import listing, sharing
from agents.errors import Refusal
from agents.models import Conversation, Filing, Run
from agents.runs.progress import watched_by


def group_of(name, *people):
    group = Group.objects.create(name=name)
    group.user_set.add(*(person.user for person in people))
    return group


def role_of(person, chat):
    chats = Conversation.objects.filter(pk=chat.pk)
    if chats.joined_by(person.user).exists():
        return "take_part"
    return "watch" if chats.visible_to(person.user).exists() else None


@pytest.fixture
def own(alice, assistant):
    return Conversation.objects.create(owner=alice.user, agent=assistant)


def test_a_group_is_whoever_is_in_it_and_may_use_the_agent(own, alice, tess, bob, assistant):
    sales = group_of("Sales", tess)
    sharing.share_with_either(alice.user, own.pk, "sales", "take_part")
    assert (role_of(tess, own), role_of(bob, own)) == ("take_part", None)

    sales.user_set.add(bob.user)
    assert role_of(bob, own) == "take_part"
    assistant.groups.add(group_of("Legal", alice, tess))
    assert (role_of(tess, own), role_of(bob, own)) == ("take_part", None)


@pytest.mark.parametrize(("by_name", "by_group"), [("watch", "take_part"), ("take_part", "watch")])
def test_the_stronger_role_counts_and_the_other_outlasts_it(own, alice, tess, by_name, by_group):
    group_of("Sales", tess)
    sharing.share(alice.user, own.pk, "TESS", by_name)
    sharing.share_with_group(alice.user, own.pk, "Sales", by_group)
    listing.file(tess.user, own.pk, "pinned")
    assert role_of(tess, own) == "take_part"
    assert [chat.pk for chat in listing.page_of(tess.user).chats] == [own.pk]

    assert not sharing.unshare(tess.user, own.pk, "Tess")
    assert (role_of(tess, own), Filing.objects.count()) == (by_group, 1)
    sharing.unshare_group(alice.user, own.pk, "SALES")
    assert (role_of(tess, own), Filing.objects.count()) == (None, 0)


def test_what_cannot_be_shared_or_unshared_is_refused(own, alice, monkeypatch):
    monkeypatch.setattr(sharing, "MAX_GROUPS", 1)
    for name in ("A", "B"):
        group_of(name)
    for role in ("watch", "take_part"):
        sharing.share_with_group(alice.user, own.pk, "A", role)

    for act, arguments, code in [
        (sharing.share_with_group, ["B", "watch"], "too_many"),
        (sharing.share_with_group, ["A", "own"], "invalid_request"),
        (sharing.share_with_group, ["C\0", "watch"], "group_not_found"),
        (sharing.share_with_either, ["ALICE", "watch"], "invalid_request"),
        (sharing.unshare_group, ["B"], "member_not_found"),
        (sharing.unshare, ["nobody"], "member_not_found"),
    ]:
        with pytest.raises(Refusal) as refused:
            act(alice.user, own.pk, *arguments)
        assert refused.value.code == code


@pytest.mark.parametrize("how", ["unshared", "left", "cleared", "deleted"])
def test_losing_the_group_ends_a_run_its_queue_and_streams(alice, tess, chat, provider, how):
    group, path = group_of("R&D / EU", tess), f"/api/conversations/{chat}"
    shared = alice.api.ok("PUT", f"{path}/groups/r%26d%20%2F%20eu", json={"role": "take_part"})
    assert shared["groups"] == [{"group": "R&D / EU", "role": "take_part"}]
    run, call = tess.api.say(chat), provider.next_call().say("Once")
    tess.api.say(chat, whenBusy="queue")

    with tess.api.events(run) as events:
        events.until_text("Once")
        if how == "unshared":
            alice.api.delete(f"{path}/groups/R%26D%20%2F%20EU")
        elif how == "deleted":
            group.delete()
        else:
            tess.user.groups.remove(group) if how == "left" else tess.user.groups.clear()
        call.wait_for_hang_up()
        list(events)

    assert alice.api.ended(run)["state"] == "stopped"
    assert alice.api.ok("GET", path)["queue"] == []
    assert tess.api.get(path).status_code == 404


def test_somebody_who_still_takes_part_keeps_their_run(alice, tess, walt, root, chat, provider):
    group_of("Sales", tess, walt)
    sharing.share_with_group(alice.user, chat, "Sales", "take_part")
    sharing.share(alice.user, chat, "tess", "take_part")
    with walt.site.socket(f"conversation={chat}") as socket:
        version = socket.until(bool)["version"]
        run, call = tess.site.say(chat), provider.next_call().say("Once")
        socket.until(lambda status: status["version"] > version)
        assert watched_by([walt.user.pk]).get() == Run.objects.get()
        assert 'id="composer"' in walt.site.get(f"/chats/{chat}").text

        alice.site.post(f"/chats/{chat}/unshare", data={"member": "tess"})
        with walt.api.events(run) as events:
            events.until_text("Once")
            root.api.ok("PATCH", "/api/people/WALT", json={"groups": []})
            assert list(events) == []
        socket.until(lambda status: status["version"] is None)

    call.finish()
    assert tess.api.ended(run)["state"] == "done"
