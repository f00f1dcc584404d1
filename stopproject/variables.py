"""The environment's variables. A description completes the sentence "NAME must ...".

A field with `repr=False` may hold a password, so an error never repeats its value.
"""

from email.utils import parseaddr
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Annotated, Any, Literal

import dj_database_url
from django.http.request import split_domain_port
from pydantic import (
    AfterValidator,
    AnyHttpUrl,
    AnyUrl,
    BeforeValidator,
    Field,
    UrlConstraints,
    model_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

SMTP_PORTS = {"smtp": 25, "smtp+tls": 587, "smtps": 465}
# It is stored with each identity, in a column of this width.
MAX_ISSUER_LENGTH = 200
NEEDS = {
    "STOPPROJECT_EMAIL_URL": ("STOPPROJECT_URL", "STOPPROJECT_EMAIL_FROM"),
    "STOPPROJECT_OIDC_ISSUER": ("STOPPROJECT_URL", "STOPPROJECT_OIDC_CLIENT_ID"),
    "STOPPROJECT_OIDC_CLIENT_ID": ("STOPPROJECT_OIDC_ISSUER",),
}


def _expect(condition: object) -> None:
    if not condition:
        raise ValueError


def _server_alone(url: AnyUrl) -> AnyUrl:
    _expect(url.port != 0 and not ((url.path or "").strip("/") or url.query or url.fragment))
    return url


def _origin(address: str) -> str:
    """Returns it as a browser writes it: in lower case, in ASCII and with no default port."""
    url = _server_alone(AnyHttpUrl(address))
    _expect(split_domain_port(url.host or "")[0] and not (url.username or url.password))
    return str(url).rstrip("/?#")


def _web_address(address: str) -> str:
    AnyHttpUrl(address)
    return address


def _issuer(address: str) -> str:
    """Keeps its spelling, which identities are stored under. Only loopback may do without TLS."""
    issuer = address.removesuffix("/.well-known/openid-configuration").rstrip("/")
    url = AnyHttpUrl(issuer)
    _expect(url.scheme == "https" or url.host in {"localhost", "127.0.0.1", "[::1]"})
    _expect(url.port != 0 and not url.query and len(issuer) <= MAX_ISSUER_LENGTH)
    return issuer


def _postgresql(address: str) -> dict[str, Any]:
    database = dict(dj_database_url.parse(address))
    _expect(database["ENGINE"] == "django.db.backends.postgresql" and database["NAME"])
    return database


def _redis(address: str) -> str:
    from redis.asyncio import ConnectionPool  # An install without Redis never loads it.

    try:  # Making a connection checks its options, and does not yet open it.
        ConnectionPool.from_url(address).make_connection()  # type: ignore[no-untyped-call]
    except TypeError as unknown_option:
        raise ValueError from unknown_option
    return address


def _sender(address: str) -> str:
    _expect("@" in parseaddr(address)[1].strip("@") and address.isprintable())
    return address


def _on_off_or_path(choice: str) -> str:
    if choice.lower() in {"on", "off"}:
        return choice.lower()
    _expect(Path(choice).is_absolute())
    return choice


def _host_and_port(item: str) -> tuple[str, int]:
    host, _, port = item.lower().rpartition(":")
    _expect(host and "/" not in host and port.isdecimal())
    return host.strip("[]"), int(port)


def _number_from(lowest: int, default: int) -> Any:
    return Field(default=default, ge=lowest, description=f"be a number from {lowest} up")


AnyCase = BeforeValidator(str.lower)
Commas = BeforeValidator(lambda text: [item.strip() for item in text.split(",") if item.strip()])
HostAndPort = Annotated[tuple[str, int], BeforeValidator(_host_and_port)]
Network = Annotated[
    IPv4Network | IPv6Network, BeforeValidator(lambda item: ip_network(item, strict=False))
]
MailUrl = Annotated[
    AnyUrl,
    UrlConstraints(allowed_schemes=list(SMTP_PORTS), host_required=True),
    AfterValidator(_server_alone),
]
WebAddress = Annotated[str, AfterValidator(_web_address)]


class Variables(BaseSettings):
    model_config = SettingsConfigDict(
        case_sensitive=True,
        enable_decoding=False,
        validate_default=False,
        allow_inf_nan=False,
        str_min_length=1,  # With any constraint, a string is checked to be Unicode too.
    )

    STOPPROJECT_URL: Annotated[str, AfterValidator(_origin)] = Field(
        default="", description="look like https://chat.example.com, with no path"
    )
    STOPPROJECT_PROXIES: Annotated[list[Network], Commas] = Field(
        default=[], description="list addresses or networks, as in 10.0.0.5,172.16.0.0/12"
    )
    STOPPROJECT_SECRET_KEY: str = Field(default="", repr=False)
    STOPPROJECT_METRICS_TOKEN: str = Field(default="", repr=False)
    STOPPROJECT_DEBUG: bool = Field(default=False, description="be 1 or 0")
    STOPPROJECT_LOG_FORMAT: Annotated[Literal["text", "json"], AnyCase] = Field(
        default="text", description="be text or json"
    )
    STOPPROJECT_TITLES: Annotated[Literal["model", "first-words"], AnyCase] = Field(
        default="model", description="be model or first-words"
    )
    STOPPROJECT_EMBEDDINGS: Annotated[str, AfterValidator(_on_off_or_path)] = Field(
        default="on", description="be on, off or the full path of a model's folder"
    )
    STOPPROJECT_SANDBOX: Annotated[str, AfterValidator(_on_off_or_path)] = Field(
        default="on", description="be on, off or the full path of a Python"
    )

    STOPPROJECT_ABANDON_AFTER: float = Field(default=30, gt=0, description="be a number above 0")
    STOPPROJECT_RATE_LIMIT: float = Field(default=6000, gt=0, description="be a number above 0")
    STOPPROJECT_MAX_RUNS: float = _number_from(1, default=500)
    STOPPROJECT_FILE_QUOTA_MB: float = _number_from(0, default=5120)
    STOPPROJECT_DRAIN: float = _number_from(0, default=5)
    STOPPROJECT_LEASE: float = _number_from(3, default=10)
    STOPPROJECT_DB_CONNECTIONS: float = _number_from(8, default=12)

    DATABASE_URL: Annotated[dict[str, Any], BeforeValidator(_postgresql)] = Field(
        default={},
        repr=False,
        description="look like postgresql://user:password@host:5432/name, with any punctuation in "
        "the password percent-encoded. Unset it to use SQLite",
    )
    REDIS_URL: Annotated[str, AfterValidator(_redis)] = Field(
        default="",
        repr=False,
        description="look like redis://:password@host:6379, rediss://... or unix:///path, "
        "for Valkey too",
    )

    STOPPROJECT_TOOLS: Annotated[list[str], Commas] = []
    STOPPROJECT_FETCH_ALLOW: Annotated[set[HostAndPort], Commas] = Field(
        default=set(), description="list host:port, as in wiki:80"
    )

    OPENAI_BASE_URL: WebAddress = Field(
        default="", description="look like http://localhost:11434/v1"
    )
    OPENAI_API_KEY: str = Field(default="", repr=False)
    OPENAI_MODEL: str = ""
    HF_ENDPOINT: WebAddress = Field(
        default="https://huggingface.co", description="look like https://hub.example.com"
    )

    STOPPROJECT_EMAIL_URL: MailUrl | None = Field(
        default=None,
        repr=False,
        description="look like smtp+tls://user:password@host:587, smtps://... or smtp://..., "
        "with any punctuation in the user and password percent-encoded",
    )
    STOPPROJECT_EMAIL_FROM: Annotated[str, AfterValidator(_sender)] = Field(
        default="", description="look like chat@example.com"
    )

    STOPPROJECT_OIDC_ISSUER: Annotated[str, AfterValidator(_issuer)] = Field(
        default="",
        description="look like https://id.example.com/realms/team, in at most "
        f"{MAX_ISSUER_LENGTH} characters",
    )
    STOPPROJECT_OIDC_CLIENT_ID: str = ""
    STOPPROJECT_OIDC_CLIENT_SECRET: str = Field(default="", repr=False)
    STOPPROJECT_OIDC_NAME: str = "SSO"
    STOPPROJECT_OIDC_SIGN_UP: Annotated[Literal["closed", "open"], AnyCase] = Field(
        default="closed", description="be closed or open"
    )

    @model_validator(mode="before")
    @classmethod
    def _blank_is_unset(cls, values: dict[str, str]) -> dict[str, str]:
        return {name: value.strip() for name, value in values.items() if value.strip()}
