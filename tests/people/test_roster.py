from django.contrib.auth.models import Group, User

from agents.people import roster
from tests.support.client import PASSWORD


def test_deactivating_stops_their_run_and_their_access_until_reactivated(root, alice, answering):
    root.site.post(f"/people/{alice.user.pk}/deactivate")

    assert root.api.ended(answering[0])["stop"]["reason"] == "admin"
    assert alice.api.get("/api/agents").status_code == 401
    root.api.ok("PATCH", "/api/people/alice", json={"isActive": True})
    assert alice.api.get("/api/agents").status_code == 200


def test_an_admin_cannot_shut_themselves_out(root):
    for change in {"isActive": False}, {"isStaff": False}:
        assert root.api.refusal("PATCH", "/api/people/root", json=change) == "own_account"
    page = root.site.post(f"/people/{root.user.pk}/deactivate", follow_redirects=True)
    assert "cannot deactivate yourself" in page.text


def test_the_pages_set_staff_email_and_groups(root, bob):
    root.site.submit("/people/groups", name="Legal")
    assert "already a group" in root.site.submit("/people/groups", name="legal").text
    group = Group.objects.get()
    root.site.submit(f"/people/{bob.user.pk}", email="b@a.test", is_staff="on", groups=group.pk)

    assert "b@a.test · Legal" in root.site.get("/people").text
    assert bob.api.get("/api/console").status_code == 200
    root.site.post(f"/people/groups/{group.pk}/delete")
    assert not Group.objects.exists()


def test_the_page_says_when_a_username_has_just_been_taken(guest, monkeypatch):
    guest.client.force_login(User.objects.create_superuser("ada"))
    monkeypatch.setattr(roster, "is_taken", lambda name: True)  # The form has already passed it.

    page = guest.post("/people", username="nina", password1=PASSWORD, password2=PASSWORD)

    assert "Somebody has just taken that username." in page.text


def test_the_api_adds_and_changes_people_and_groups(root, visitor):
    group = root.api.ok("POST", "/api/groups", json={"name": "Legal"})
    root.api.ok("POST", "/api/people", json={"username": "nina", "password": PASSWORD})
    root.api.ok("PATCH", "/api/people/nina", json={"groups": ["Legal"]})
    nina = root.api.ok("PATCH", "/api/people/nina", json={"email": "n@a.test"})

    visitor.sign_in("nina")
    assert (nina["groups"], nina["email"]) == (["Legal"], "n@a.test")
    assert root.api.ok("GET", "/api/people")["people"][0] == nina
    assert len(root.api.ok("GET", "/api/people?after=nina")["people"]) == 1
    assert root.api.ok("GET", "/api/groups") == {"groups": [group | {"members": 1}]}
    root.api.ok("DELETE", f"/api/groups/{group['id']}")
    assert root.api.refusal("PATCH", "/api/people/nina", json={"groups": ["Legal"]}) == (
        "unknown_group"
    )


def test_bad_input_is_refused_in_words(root):
    for method, path, body, status in [
        ("PATCH", "/api/people/root", '{"isAdmin": false}', 422),
        ("PATCH", "/api/people/root", '{"email": "nope"}', 422),
        ("PATCH", "/api/people/%00", "{}", 422),
        ("PATCH", "/api/people/nobody", "{}", 404),
        ("POST", "/api/people", '{"username": "a", "password": "long enough \\ud800"}', 422),
        ("POST", "/api/groups", '{"name": " "}', 422),
        ("POST", "/api/groups", '{"name": "a\\u0000"}', 422),
        ("DELETE", f"/api/groups/{10**30}", "", 404),
        ("POST", "/api/invites", '{"days": 31}', 422),
        ("DELETE", "/api/invites/x", "", 404),
        ("POST", "/api/tokens", '{"name": "\\ud800"}', 422),
        ("POST", "/api/password/reset", '{"secret": "1.é-é", "password": ""}', 404),
    ]:
        response = root.api.request(method, path, content=body)
        assert (response.status_code, "message" in response.json()) == (status, True), (path, body)
