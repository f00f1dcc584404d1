import pytest
from django.core.exceptions import ImproperlyConfigured

from stopproject import environment


@pytest.mark.parametrize("value", ["soon", "0", "-1", "nan", "inf"])
def test_a_bad_number_names_its_variable(monkeypatch, value):
    monkeypatch.setenv("WAIT", value)

    with pytest.raises(ImproperlyConfigured, match="WAIT must be a number"):
        environment.positive_number("WAIT", 30)


@pytest.mark.parametrize(
    "value", ["chat.example.com", "https://example.com/chat", "ftp://a", "http://a:b", "http://["]
)
def test_a_bad_public_url_names_its_variable(monkeypatch, value):
    monkeypatch.setenv("URL", value)

    with pytest.raises(ImproperlyConfigured, match="URL must look like"):
        environment.public_url("URL")


def test_a_public_url_is_read_as_a_browser_would_send_it(monkeypatch):
    monkeypatch.setenv("URL", " https://Chat.Example.com:443/ ")

    assert environment.public_url("URL").geturl() == "https://chat.example.com"


def test_the_secret_is_generated_once_for_its_owner_alone(tmp_path):
    path = tmp_path / "secret.key"

    assert environment.stored_secret(path) == environment.stored_secret(path) == path.read_text()
    assert len(path.read_text()) >= 50
    assert path.stat().st_mode & 0o077 == 0


def test_a_data_folder_that_cannot_be_made_names_its_variable(monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("DATA", str(tmp_path / "file" / "data"))

    with pytest.raises(ImproperlyConfigured, match="Set DATA"):
        environment.data_folder("DATA")


@pytest.mark.parametrize(
    ("read", "value"),
    [
        (environment.postgresql, "mysql://me:hunter2@db/x"),
        (environment.postgresql, "postgresql://me:hunter2@db"),
        (environment.postgresql, "postgresql://me:hunter2/@db/x"),
        (environment.postgresql, "hunter2"),
        (environment.redis_url, "valkey://:hunter2@cache"),
        (environment.redis_url, "redis://:hunter2/@cache"),
    ],
)
def test_a_bad_service_address_names_its_variable_and_not_its_password(monkeypatch, read, value):
    monkeypatch.setenv("ADDRESS", value)

    with pytest.raises(ImproperlyConfigured, match="ADDRESS must look like") as refusal:
        read("ADDRESS")

    assert "hunter2" not in str(refusal.value)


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
