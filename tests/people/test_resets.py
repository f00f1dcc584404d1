import re

import pytest
from django.contrib.auth.models import User

from agents.errors import Refusal
from agents.people import resets
from tests.people.conftest import NEW_PASSWORD, shown_secret


@pytest.fixture
def sent(settings, mailoutbox, alice):
    settings.SENDS_MAIL, settings.PUBLIC_URL = True, "https://chat.test"
    User.objects.update(email="alice@a.test")

    def sent():
        resets._sender.submit(int).result()  # Its one thread takes them in order.
        return mailoutbox

    return sent


def test_an_admins_link_gives_a_first_password_once(root, visitor):
    nina = User.objects.create_user("nina")
    link = shown_secret(root.site.post(f"/people/{nina.pk}/reset-link"))

    visitor.submit(link, new_password1=NEW_PASSWORD, new_password2=NEW_PASSWORD)

    assert visitor.get(link).status_code == 404
    visitor.sign_in("nina", NEW_PASSWORD)


def test_a_reset_by_the_api_ends_their_sessions(root, alice, visitor):
    site, secret = alice.site, root.api.ok("POST", "/api/people/alice/reset-link")["secret"]

    statuses = [
        visitor.post("/api/password/reset", json={"secret": secret, "password": p}).status_code
        for p in ("123", NEW_PASSWORD, NEW_PASSWORD)
    ]

    assert statuses == [422, 200, 404]
    assert site.get("/tokens").status_code == 302


def test_a_link_opened_twice_is_used_once(alice):
    secret = resets.secret_for(alice.user)
    first, second = resets.find(secret), resets.find(secret)
    first.set_password(NEW_PASSWORD)
    resets.finish(secret, first)
    with pytest.raises(Refusal):
        resets.finish(secret, second)


def test_a_link_expires_and_is_no_use_once_deactivated(alice, guest, settings):
    path = f"/password/reset?secret={resets.secret_for(alice.user)}"
    assert guest.get(path).status_code == 200
    User.objects.update(is_active=False)
    assert guest.get(path).status_code == 404
    User.objects.update(is_active=True)
    settings.PASSWORD_RESET_TIMEOUT = -1
    assert guest.get(path).status_code == 404


def test_mail_holds_the_public_address_and_the_page_tells_nothing(guest, sent):
    known, unknown = (guest.post("/password/forgot", email=f"{n}@a.test") for n in ("Alice", "x"))

    [mail] = sent()
    pages = {re.sub(r'value="\w{64}"', "", page.text) for page in (known, unknown)}
    assert (len(pages), mail.to) == (1, ["alice@a.test"])
    assert "alice" in guest.get(re.search(r"https://chat\.test(\S+)", mail.body)[1]).text


@pytest.mark.parametrize(("email", "mails"), [("alice@a.test", 3), ("nobody@a.test", 0)])
def test_asking_is_throttled_alike_for_any_address(guest, sent, email, mails):
    statuses = [guest.post_json("/api/password/forgot", email=email).status_code for _ in "1234"]

    assert (statuses, len(sent())) == ([202, 202, 202, 429], mails)


def test_a_failure_to_send_is_logged_without_the_link(guest, sent, monkeypatch, caplog):
    def refuse(mail):
        raise OSError(mail.body)

    monkeypatch.setattr(resets.EmailMessage, "send", refuse)
    guest.post("/password/forgot", email="alice@a.test")

    assert not sent()
    assert ("reset mail failed" in caplog.text, "secret=" in caplog.text) == (True, False)


def test_without_mail_people_are_told_to_ask_an_admin(guest):
    assert "Ask an admin" in guest.get("/password/forgot").text
    assert guest.post_json("/api/password/forgot", email="a@a.test").status_code == 409
