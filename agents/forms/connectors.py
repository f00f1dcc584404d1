"""The settings of an MCP server, for the pages, the API and the admin."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from django import forms
from django.contrib.auth.models import User
from django.db import transaction
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from agents.errors import Refusal, RunFailure, not_found
from agents.forms.connector_audit import audit
from agents.forms.search_service import SearchServiceForm as SearchServiceForm
from agents.forms.secret_lines import SecretLinesField
from agents.llm.events import storable
from agents.models import McpServer, encryption
from agents.models.base import take_turn
from agents.models.service import validate_base_url
from agents.tools.mcp_address import DEFAULT_TIMEOUT_SECONDS, MAX_TIMEOUTS
from agents.tools.mcp_masking import HIDDEN

MAX_SECRETS_LENGTH = 20_000

_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]{1,200}")
_VARIABLE_NAME = re.compile(r"[\w.-]{1,200}")


class ServerForm(forms.ModelForm[McpServer]):
    """Edits a server, and hides what looks like a secret in its command or address."""

    secrets = SecretLinesField(
        label=_("Secrets"),
        help_text=_(
            "NAME=value on each line: environment variables for a command, or headers for an "
            "address. Stored encrypted and never shown again."
        ),
    )
    remove_secrets = forms.BooleanField(label=_("Remove the stored secrets"), required=False)

    class Meta:
        model = McpServer
        fields = ["id", "command", "url", "needs_approval", "is_shared", "timeout"]
        labels = {
            "id": _("Name"),
            "command": _("Command"),
            "url": _("Address"),
            "needs_approval": _("Always ask first"),
            "is_shared": _("One process for all chats"),
            "timeout": _("Timeout, in seconds"),
        }
        help_texts = {
            "id": _("Up to 24 letters, digits, hyphens and underscores. It cannot be changed."),
            "command": _("It runs on this server, with no shell."),
            "url": _("For a remote server that speaks streamable HTTP."),
            "needs_approval": _("Every call waits for its user, whichever agent makes it."),
            "is_shared": _(
                "For a command that must run only once. Stop then kills it only if no other call "
                "is using it."
            ),
            "timeout": format_lazy(
                _(
                    "How long a call may go without a result or a report of progress. With "
                    "progress, it may take {times} times as long."
                ),
                times=MAX_TIMEOUTS,
            ),
        }

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        server = self.instance
        self.is_new = server._state.adding
        self._stored = {"command": server.command, "url": server.url}
        self._stored_secrets = server.encrypted_secrets
        self.initial.update(command=server.shown_command, url=server.shown_url)

    def clean_command(self) -> str:
        return self._unmasked("command")

    def clean_url(self) -> str:
        if url := self._unmasked("url"):
            validate_base_url(url)
        return url

    def clean_timeout(self) -> int:
        given: int | None = self.cleaned_data["timeout"]
        return DEFAULT_TIMEOUT_SECONDS if given is None else given

    def new_secrets(self) -> Mapping[str, str] | None:
        """Returns all the secrets that are to be stored, or None to keep the stored ones."""
        given: dict[str, str] = self.cleaned_data.get("secrets", {})
        return given if given or self.cleaned_data.get("remove_secrets") else None

    def save(self, commit: bool = True) -> McpServer:
        server = self.instance
        if (secrets := self.new_secrets()) is not None:
            server.set_secrets(dict(secrets))
        if secrets is not None or self._stored != {"command": server.command, "url": server.url}:
            server.forget_checks()
        return super().save(commit)

    def _unmasked(self, name: str) -> str:
        given: str = self.cleaned_data[name]
        if given == self.initial[name]:
            return self._stored[name]
        if HIDDEN in given:
            raise forms.ValidationError(_("Write the real value in place of [secret]."))
        return given


class McpServerForm(ServerForm):
    """Serves the pages and the API. Typed secrets join the stored ones; `secrets` replaces all."""

    def __init__(
        self, *args: Any, secrets: Mapping[str, str] | None = None, **options: Any
    ) -> None:
        super().__init__(*args, **options)
        self._replacement = secrets
        if not self.is_new:
            del self.fields["id"]
        if not self.instance.encrypted_secrets:
            del self.fields["remove_secrets"]

    def clean(self) -> dict[str, Any]:
        super().clean()
        data = self.cleaned_data
        if {"command", "url"} <= data.keys() and bool(data["command"]) == bool(data["url"]):
            self.add_error("url", _("Give either a command or an address."))
        elif self._keeps_secrets and self._is_moved and not data.get("secrets"):
            # Otherwise a slip in the address would send the secrets to a stranger.
            self.add_error(
                "secrets", _("Enter the secrets again for the new address, or remove them.")
            )
        elif fault := _fault_in(self.new_secrets() or {}, are_headers=bool(data.get("url"))):
            self.add_error("secrets", fault)
        return data

    def new_secrets(self) -> Mapping[str, str] | None:
        if self._replacement is not None:
            return self._replacement
        given = super().new_secrets()
        if not (given and self._keeps_secrets) or self._is_moved:
            return given
        try:
            stored = encryption.decrypt_mapping(self._stored_secrets)
        except RunFailure:  # They were encrypted under another secret, and are being entered again.
            return given
        # A header's name has no letter case.
        fold = str.lower if self._stored["url"] else str
        replaced = set(map(fold, given))
        return {n: value for n, value in stored.items() if fold(n) not in replaced} | dict(given)

    @transaction.atomic
    def store(self, admin: User) -> McpServer:
        take_turn("connectors")
        if McpServer.objects.filter(pk=self.instance.pk).exists() == self.is_new:
            raise id_taken(self.instance.pk) if self.is_new else not_found("connector")
        server = self.save()
        if self.is_new or self.has_changed() or self._replacement is not None:
            audit(admin, server, is_new=self.is_new)
        return server

    @property
    def _keeps_secrets(self) -> bool:
        is_replaced = self._replacement is not None or self.cleaned_data.get("remove_secrets")
        return bool(self._stored_secrets) and not is_replaced

    @property
    def _is_moved(self) -> bool:
        before = self._stored["url"]
        now: str = self.cleaned_data.get("url", before)
        return urlsplit(now)[:2] != urlsplit(before)[:2]


def id_taken(name: str) -> Refusal:
    return Refusal(409, "id_taken", "There is a server named {name} already.", name=name)


def _fault_in(secrets: Mapping[str, str], *, are_headers: bool) -> StrOrPromise:
    """A faulty name is not quoted, since it may be a secret in the wrong place."""
    if sum(len(name) + len(value) for name, value in secrets.items()) > MAX_SECRETS_LENGTH:
        return _("The secrets may have 20,000 characters between them.")
    for name, value in secrets.items():
        if not (_HEADER_NAME if are_headers else _VARIABLE_NAME).fullmatch(name):
            return _("A secret's name is empty, or holds a space or a sign such as = or :.")
        is_one_line = value.isascii() and value.isprintable() and value == value.strip()
        if are_headers and not is_one_line:
            return _("A header's value is one line of ASCII, with no space at either end.")
        if storable(value) != value:
            return _("A secret holds a character that cannot be stored.")
    return ""
