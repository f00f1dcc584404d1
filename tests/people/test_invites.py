from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.contrib.auth.models import Group, User
from django.db import connection
from django.utils import timezone

from agents.errors import Refusal
from agents.models import Invite
from agents.people import invites
from tests.people.conftest import shown_secret
from tests.support.client import PASSWORD


def join(visitor, secret, **fields):
    body = {"secret": secret, "username": "nina", "password": PASSWORD, **fields}
    return visitor.post("/api/join", json=body)


def test_a_link_from_the_page_lets_one_person_in_with_its_rights(root, visitor):
    group = Group.objects.create(name="Legal")
    link = shown_secret(root.site.submit("/people/invites", days=1, is_staff="on", groups=group.pk))
    secret = link.partition("=")[2]
    assert secret not in root.site.get("/people/invites").text + str(Invite.objects.values())

    visitor.submit(link, username="nina", password1=PASSWORD, password2=PASSWORD, email="n@a.test")

    nina = User.objects.get(username="nina")
    assert (nina.is_staff, nina.email, nina.groups.get()) == (True, "n@a.test", group)
    assert visitor.get("/tokens").status_code == 200
    assert visitor.get(link).status_code == 404


def test_bad_details_leave_the_invite_good(root, visitor):
    made = root.api.ok("POST", "/api/invites", json={"note": "Nina"})
    for bad in [{"username": "ROOT"}, {"password": "123"}, {"email": "x"}, {"isStaff": True}]:
        assert join(visitor, made["secret"], **bad).status_code == 422
    assert [i["note"] for i in root.api.ok("GET", "/api/invites")["invites"]] == ["Nina"]

    assert join(visitor, made["secret"]).json()["isStaff"] is False
    assert root.api.ok("GET", "/api/invites") == {"invites": []}
    visitor.sign_in("nina")


def test_an_invite_ends_when_revoked_or_expired_or_its_maker_goes(root, visitor):
    first, second, expired, orphan = (root.api.ok("POST", "/api/invites", json={}) for _ in "1234")
    root.api.ok("DELETE", f"/api/invites/{first['id']}")
    root.site.post(f"/people/invites/{second['id']}/revoke")
    Invite.objects.filter(pk=expired["id"]).update(expires_at=timezone.now())
    for made in first, second, expired:
        assert join(visitor, made["secret"]).json()["error"] == "invite_not_found"

    User.objects.update(is_active=False)
    assert join(visitor, orphan["secret"]).status_code == 404


def test_of_those_who_accept_at_once_one_gets_in(root):
    invite, together = invites.make(root.user)[0], Barrier(4)

    def accept(name):
        connection.ensure_connection()
        together.wait()
        try:
            return invites.accept(invite.pk, User(username=name))
        except Refusal:
            return None
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert len(list(filter(None, pool.map(accept, "abcd")))) == 1
    assert User.objects.count() == 2


def test_losing_a_race_for_the_username_does_not_spend_the_invite(root):
    invite, secret = invites.make(root.user)
    with pytest.raises(Refusal, match="just taken"):
        invites.accept(invite.pk, User(username="root"))
    assert invites.find(secret) == invite
