import json
import subprocess
import sys

import pytest
from django.core.exceptions import ImproperlyConfigured

from stopproject import environment
from tests.support import server
from tests.support.server import manage

NOT_POSITIVE = ["soon", "0", "-1", "nan", "inf"]
BAD_VALUES = {
    "STOPPROJECT_ABANDON_AFTER": NOT_POSITIVE,
    "STOPPROJECT_RATE_LIMIT": NOT_POSITIVE,
    "STOPPROJECT_MAX_RUNS": NOT_POSITIVE,
    "STOPPROJECT_DRAIN": ["-1", "5s"],
    "STOPPROJECT_LEASE": ["2"],
    "STOPPROJECT_DB_CONNECTIONS": ["7"],
    "STOPPROJECT_DEBUG": ["ture"],
    "STOPPROJECT_LOG_FORMAT": ["xml"],
    "STOPPROJECT_TITLES": ["none"],
    "STOPPROJECT_EMBEDDINGS": ["no", "models/granite"],
    "STOPPROJECT_OIDC_SIGN_UP": ["yes"],
    "STOPPROJECT_URL": [
        *("chat.example.com", "https://example.com/chat", "ftp://a", "http://a:b", "http://["),
        *("https://a.test#top", "https://a.test?b", "https://me:hunter2@a.test", "http://a_b"),
    ],
    "DATABASE_URL": [
        *("mysql://me:hunter2@db/x", "postgresql://me:hunter2@db", "hunter2"),
        "postgresql://me:hunter2/@db/x",
    ],
    "REDIS_URL": [
        "valkey://:hunter2@cache",
        "redis://:hunter2/@cache",
        "redis://a?db=first",
        "redis://a?colour=red",
    ],
    "STOPPROJECT_EMAIL_URL": ["imap://me:hunter2@mail.test", "smtp://me:hunter2/x@mail.test"],
    "STOPPROJECT_EMAIL_FROM": ["chat"],
    "STOPPROJECT_OIDC_ISSUER": ["http://id.test", "https://id.test/" + "x" * 200],
    "STOPPROJECT_PROXIES": ["nginx"],
    "STOPPROJECT_FETCH_ALLOW": ["wiki", "http://wiki:80"],
    "OPENAI_BASE_URL": ["localhost:11434/v1"],
    "STOPPROJECT_SECRET_KEY": ["hunter2\udcff"],
    "HF_ENDPOINT": ["mirror.test"],
}


@pytest.mark.parametrize(
    ("name", "value"), [(name, value) for name in BAD_VALUES for value in BAD_VALUES[name]]
)
def test_a_bad_value_names_its_variable_and_no_password(monkeypatch, name, value):
    monkeypatch.setenv(name, value)

    with pytest.raises(ImproperlyConfigured, match=f"^{name} must (be|list|look like) ") as refusal:
        environment.read_variables()

    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("name", "value", "meaning"),
    [
        *(("STOPPROJECT_DEBUG", word, True) for word in ("1", "true", "Yes", " ON ")),
        *(("STOPPROJECT_DEBUG", word, False) for word in ("0", "False", "no", "off", "", " ")),
        ("STOPPROJECT_URL", " https://Chat.Example.com:443/ ", "https://chat.example.com"),
        ("STOPPROJECT_URL", "http://[::1]:8000", "http://[::1]:8000"),
        ("STOPPROJECT_URL", "https://bücher.test", "https://xn--bcher-kva.test"),
        ("STOPPROJECT_MAX_RUNS", "1e3", 1000),
        ("STOPPROJECT_DRAIN", ".5", 0.5),
        ("STOPPROJECT_TITLES", "First-Words", "first-words"),
        ("STOPPROJECT_TOOLS", "a.b, c,", ["a.b", "c"]),
        ("STOPPROJECT_FETCH_ALLOW", "Wiki:80, [::1]:81", {("wiki", 80), ("::1", 81)}),
        ("STOPPROJECT_SECRET_KEY", "null", "null"),
        ("REDIS_URL", "unix:///run/redis.sock", "unix:///run/redis.sock"),
    ],
)
def test_each_spelling_is_understood(monkeypatch, name, value, meaning):
    monkeypatch.setenv(name, value)

    assert getattr(environment.read_variables(), name) == meaning


def test_every_fault_is_told_at_once(monkeypatch):
    monkeypatch.setenv("STOPPROJECT_DEBUG", "ture")
    monkeypatch.setenv("STOPPROJECT_OIDC_CLIENT_ID", "chat")

    with pytest.raises(ImproperlyConfigured) as refusal:
        environment.read_variables()

    assert str(refusal.value).splitlines() == [
        "STOPPROJECT_DEBUG must be 1 or 0, not 'ture'.",
        "STOPPROJECT_OIDC_CLIENT_ID needs STOPPROJECT_OIDC_ISSUER to be set too.",
    ]


def test_the_variables_become_djangos_settings():
    expected = {
        "EMAIL_BACKEND": "agents.people.mail.MailBackend",
        "EMAIL_HOST": "mail.test",
        "EMAIL_PORT": 587,
        "EMAIL_USE_TLS": True,
        "EMAIL_HOST_USER": "me@a.test",
        "EMAIL_HOST_PASSWORD": "p/w",
        "OIDC_ISSUER": "https://ID.test:443/Team",
        "ALLOWED_HOSTS": [".localhost", "127.0.0.1", "[::1]", "chat.test"],
        "TRUSTED_PROXIES": ["10.0.0.5/32", "172.16.0.0/12"],
    }
    probe = "import json, tests.settings as s; print(json.dumps(vars(s), default=str))"

    shown = manage(
        *("shell", "-v0", "-c", probe),
        STOPPROJECT_URL="https://chat.test:8443",
        STOPPROJECT_PROXIES="10.0.0.5, 172.16.0.1/12",
        STOPPROJECT_EMAIL_URL="smtp+tls://me%40a.test:p%2Fw@mail.test",
        STOPPROJECT_EMAIL_FROM="Chat <chat@a.test>",
        STOPPROJECT_OIDC_ISSUER="https://ID.test:443/Team/.well-known/openid-configuration",
        STOPPROJECT_OIDC_CLIENT_ID="chat",
    )

    assert {name: json.loads(shown.stdout)[name] for name in expected} == expected


@pytest.mark.parametrize("command", ["serve", "migrate", "runserver", "daphne"])
def test_every_way_of_starting_refuses_in_one_sentence(command):
    variables = {"STOPPROJECT_URL": "https://example.com/chat"}
    if command == "daphne":
        daphne = [sys.executable, "-m", "daphne", "-p", "0", "stopproject.asgi:application"]
        env = server.environment(**variables)
        result = subprocess.run(daphne, env=env, capture_output=True, text=True)
    else:
        result = manage(command, **variables)

    assert (result.returncode, result.stderr) == (
        1,
        "STOPPROJECT_URL must look like https://chat.example.com, with no path, "
        "not 'https://example.com/chat'.\n",
    )


@pytest.mark.parametrize("name", ["SSL_CERT_FILE", "CURL_CA_BUNDLE", "STOPPROJECT_TOOLS"])
def test_serve_refuses_a_variable_that_names_nothing(name):
    result = manage("serve", "--port", "0", **{name: "missing"})

    [sentence] = result.stderr.splitlines()
    assert (result.returncode, name in sentence, "missing" in sentence) == (1, True, True)


def test_a_database_option_that_does_not_exist_is_refused_in_a_sentence(tmp_path):
    result = manage(
        "serve", "--port", "0", DATABASE_URL=f"postgresql:///x?host={tmp_path}&sslmod=a"
    )

    [sentence] = result.stderr.strip().splitlines()
    assert 'DATABASE_URL cannot be used: invalid connection option "sslmod"' in sentence


def test_the_secret_is_generated_once_for_its_owner_alone(tmp_path):
    path = tmp_path / "secret.key"

    assert environment.stored_secret(path) == environment.stored_secret(path) == path.read_text()
    assert len(path.read_text()) >= 50
    assert path.stat().st_mode & 0o077 == 0


def test_a_secret_that_cannot_be_read_names_its_file(tmp_path):
    (tmp_path / "secret.key").mkdir()

    with pytest.raises(ImproperlyConfigured, match=r"secret\.key cannot be used"):
        environment.stored_secret(tmp_path / "secret.key")


@pytest.mark.parametrize(
    "folder", [f"{__file__}/data", "~nobody-at-all/data"], ids=["file", "home"]
)
def test_a_data_folder_that_cannot_be_made_names_its_variable(monkeypatch, folder):
    monkeypatch.setenv("DATA", folder)

    with pytest.raises(ImproperlyConfigured, match="Set DATA"):
        environment.data_folder("DATA")
