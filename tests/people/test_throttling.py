from concurrent.futures import ThreadPoolExecutor
from ipaddress import ip_network

import pytest
from django.utils import timezone

from agents.models import Attempts
from agents.people.addresses import client_of
from agents.people.throttling import SIGN_IN_BY_ADDRESS
from tests.people.conftest import Browser


def test_guesses_sent_together_lock_a_name_everywhere_for_a_while(sam, bob, visitor, guest):
    visitor.submit("/login")

    def guess(number):
        return visitor.post("/login", data={"username": "sam", "password": number}).status_code

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(guess, range(12))) == [200] * 10 + [429] * 2

    # The guest asks another process.
    for path in "/login", "/admin/login/":
        assert "Try again in 15 minutes" in guest.sign_in("sam", path=path).text
    assert guest.sign_in("bob").status_code == 302
    Attempts.objects.update(expires_at=timezone.now())
    assert guest.sign_in("sam", path="/admin/login/").status_code == 302


def test_an_address_is_charged_for_its_failures_alone(alice, guest, settings):
    settings.TRUSTED_PROXIES = [ip_network("127.0.0.1")]
    office, home = ({"X-Forwarded-For": f"203.0.113.{n}"} for n in (1, 2))
    guest.sign_in("nobody", headers=office)
    Attempts.objects.update(count=SIGN_IN_BY_ADDRESS.attempts - 1)

    tries = [
        ("alice", office),
        ("alice", office),
        ("x", office),
        ("alice", office),
        ("alice", home),
    ]
    statuses = [Browser().sign_in(name, headers=sent).status_code for name, sent in tries]

    assert statuses == [302, 302, 200, 429, 302]


@pytest.mark.parametrize(
    ("is_proxied", "peer", "forwarded", "client"),
    [
        (False, "203.0.113.1", "198.51.100.1", "203.0.113.1"),
        (False, "127.0.0.1", "198.51.100.1", None),
        (False, "2001:db8::5", "", "2001:db8::/64"),
        (True, "10.0.0.1", "198.51.100.1, 203.0.113.1", "203.0.113.1"),
        (True, "::ffff:10.0.0.1", "203.0.113.1, 10.0.0.2", "203.0.113.1"),
        (True, "10.0.0.1", "", None),
        (True, "10.0.0.1", "203.0.113.1, junk", None),
        (True, "172.17.0.1", "203.0.113.1", None),
    ],
)
def test_only_a_trusted_proxy_names_the_client(rf, settings, is_proxied, peer, forwarded, client):
    if is_proxied:
        settings.PUBLIC_URL, settings.TRUSTED_PROXIES = "https://a.test", [ip_network("10.0.0.0/8")]

    assert client_of(rf.get("/", REMOTE_ADDR=peer, HTTP_X_FORWARDED_FOR=forwarded)) == client
