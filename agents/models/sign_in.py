"""How people sign in to a remote MCP server."""

from typing import Any

from django.db import models

MAX_CLIENT_ID_LENGTH = 500
MAX_ISSUER_LENGTH = 500
MAX_SCOPES_LENGTH = 2000


def _text(max_length: int) -> "models.CharField[str, str]":
    return models.CharField(
        max_length=max_length, blank=True, default="", db_default="", editable=False
    )


class SignInSettings(models.Model):
    # The authorization server that a check found. Empty: the server needs no sign-in.
    issuer = _text(MAX_ISSUER_LENGTH)
    # The kind of network that the server was in then, which its metadata may not lead out of.
    network = _text(20)
    # Whether the issuer lets the app register itself.
    registers_clients = models.BooleanField(default=False, db_default=False, editable=False)
    # What an admin has registered there instead.
    client_id = _text(MAX_CLIENT_ID_LENGTH)
    encrypted_client_secret = models.TextField(
        blank=True, default="", db_default="", editable=False
    )
    # Empty: those that the server suggests.
    scopes = _text(MAX_SCOPES_LENGTH)

    class Meta:
        abstract = True

    @property
    def needs_sign_in(self) -> bool:
        return bool(self.issuer)

    @property
    def lacks_client(self) -> bool:
        return self.needs_sign_in and not (self.registers_clients or self.client_id)

    def sign_in_settings(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in SignInSettings._meta.fields}
