import pytest
from django.core.exceptions import ImproperlyConfigured

from stopproject import environment


def test_a_mail_server_is_read_from_its_url(monkeypatch):
    monkeypatch.setenv("X", "smtp+tls://me%40a.test:p%2Fw@mail.test")

    assert environment.mail_server("X") == ("smtp+tls", "mail.test", 587, "me@a.test", "p/w")


@pytest.mark.parametrize(
    ("read", "value"),
    [
        (environment.mail_server, "imap://me:hunter2@mail.test"),
        (environment.mail_server, "smtp://me:hunter2/x@mail.test"),
        (environment.mail_address, "chat"),
        (environment.issuer_url, "http://id.test"),
        (lambda name: environment.networks(name, []), "nginx"),
        (lambda name: environment.require(name, "UNSET"), "set"),
    ],
)
def test_a_bad_value_names_its_variable_and_no_password(monkeypatch, read, value):
    monkeypatch.setenv("X", value)
    with pytest.raises(ImproperlyConfigured, match=r"^X (?!.*hunter2)"):
        read("X")
