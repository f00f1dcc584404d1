"""Reads the environment and the data folder for settings.py. A bad value names its variable."""

import math
import os
import secrets
from email.utils import parseaddr
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import SplitResult, unquote, urlsplit

import dj_database_url
from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock
from platformdirs import user_data_path

SMTP_PORTS = {"smtp": 25, "smtp+tls": 587, "smtps": 465}
# It is stored with each identity, in a column of this width.
MAX_ISSUER_LENGTH = 200


class MailServer(NamedTuple):
    scheme: str
    host: str
    port: int
    user: str
    password: str


def text(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def items(name: str) -> list[str]:
    return [item.strip() for item in text(name).split(",") if item.strip()]


def hosts_and_ports(name: str) -> set[tuple[str, int]]:
    pairs = set()
    for item in items(name):
        host, _, port = item.lower().rpartition(":")
        if not host or "/" in host or not port.isdecimal():
            raise ImproperlyConfigured(f"{name} takes host:port, as in wiki:80, not {item!r}.")
        pairs.add((host.strip("[]"), int(port)))
    return pairs


def networks(name: str, default: list[str]) -> list[IPv4Network | IPv6Network]:
    try:
        return [ip_network(item, strict=False) for item in items(name) or default]
    except ValueError:
        raise ImproperlyConfigured(
            f"{name} takes addresses or networks, as in 10.0.0.5,172.16.0.0/12, not {text(name)!r}."
        ) from None


def require(name: str, *needed: str) -> None:
    if text(name) and (missing := [other for other in needed if not text(other)]):
        raise ImproperlyConfigured(f"{name} needs {' and '.join(missing)} to be set too.")


def flag(name: str) -> bool:
    return text(name).lower() in {"1", "true", "yes", "on"}


def choice(name: str, default: str, *others: str) -> str:
    if (value := text(name, default).lower()) not in {default, *others}:
        options = " or ".join([default, *others])
        raise ImproperlyConfigured(f"{name} must be {options}, not {text(name)!r}.")
    return value


def positive_number(name: str, default: float) -> float:
    if not 0 < (number := _number(name, default)) < math.inf:
        raise ImproperlyConfigured(f"{name} must be a number above 0, not {text(name)!r}.")
    return number


def number_from(lowest: float, name: str, default: float) -> float:
    if not lowest <= (number := _number(name, default)) < math.inf:
        raise ImproperlyConfigured(f"{name} must be a number from {lowest} up, not {text(name)!r}.")
    return number


def _number(name: str, default: float) -> float:
    try:
        return float(text(name, str(default)))
    except ValueError:
        return math.nan


def postgresql(name: str) -> dict[str, Any]:
    """Django's settings for it, if it is set. An error never repeats it: it holds a password."""
    if not text(name):
        return {}
    try:
        database = dict(dj_database_url.parse(text(name)))
    except ValueError:
        database = {}
    if database.get("ENGINE") != "django.db.backends.postgresql" or not database["NAME"]:
        raise ImproperlyConfigured(
            f"{name} must look like postgresql://user:password@host:5432/name, with any "
            "punctuation in the password percent-encoded. Unset it to use SQLite."
        )
    return database


def redis_url(name: str) -> str:
    try:
        url = urlsplit(text(name))
        is_valid = url.scheme == "unix" or (url.scheme in {"redis", "rediss"} and url.port != 0)
    except ValueError:
        is_valid = False
    if text(name) and not is_valid:
        raise ImproperlyConfigured(
            f"{name} must look like redis://:password@host:6379, rediss://... or unix:///path, "
            "for Valkey too."
        )
    return text(name)


def public_url(name: str) -> SplitResult | None:
    if not text(name):
        return None
    try:
        url = urlsplit(text(name).rstrip("/").lower())
        is_valid = url.scheme in {"http", "https"} and url.hostname and url.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or url.path or url.query:
        raise ImproperlyConfigured(
            f"{name} must look like https://chat.example.com, with no path, not {text(name)!r}."
        )
    # Browsers leave the default port out of Origin and Host.
    default_port = ":443" if url.scheme == "https" else ":80"
    return url._replace(netloc=url.netloc.removesuffix(default_port))


def mail_server(name: str) -> MailServer | None:
    """An error never repeats it: it holds a password."""
    if not text(name):
        return None
    try:
        url = urlsplit(text(name))
        is_valid = url.scheme in SMTP_PORTS and url.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or not url.hostname or url.path.strip("/") or url.query or url.fragment:
        raise ImproperlyConfigured(
            f"{name} must look like smtp+tls://user:password@host:587, smtps://... or smtp://..., "
            "with any punctuation in the user and password percent-encoded."
        )
    user, password = unquote(url.username or ""), unquote(url.password or "")
    return MailServer(url.scheme, url.hostname, url.port or SMTP_PORTS[url.scheme], user, password)


def mail_address(name: str) -> str:
    if "@" not in parseaddr(text(name))[1].strip("@") or not text(name).isprintable():
        raise ImproperlyConfigured(f"{name} must look like chat@example.com, not {text(name)!r}.")
    return text(name)


def issuer_url(name: str) -> str:
    """TLS is what vouches for the provider's answers, so only loopback may do without."""
    issuer = text(name).removesuffix("/.well-known/openid-configuration").rstrip("/")
    try:
        url = urlsplit(issuer)
        is_local = url.scheme == "http" and url.hostname in {"localhost", "127.0.0.1", "::1"}
        is_valid = (url.scheme == "https" or is_local) and url.hostname and url.port != 0
    except ValueError:
        is_valid = False
    if text(name) and (not is_valid or url.query or len(issuer) > MAX_ISSUER_LENGTH):
        raise ImproperlyConfigured(
            f"{name} must look like https://id.example.com/realms/team, in at most "
            f"{MAX_ISSUER_LENGTH} characters, not {text(name)!r}."
        )
    return issuer


def data_folder(name: str) -> Path:
    folder = Path(text(name) or user_data_path("stopproject", appauthor=False)).expanduser()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(
            f"The data folder {folder} cannot be created: {error.strerror}. Set {name}."
        ) from error
    return folder.resolve()


def stored_secret(path: Path) -> str:
    """The secret in this file, which is generated, for its owner alone, on first use."""
    with FileLock(path.with_suffix(".lock")):
        path.touch(mode=0o600)
        if not path.read_text().strip():
            path.write_text(secrets.token_urlsafe(48))
        return path.read_text().strip()
