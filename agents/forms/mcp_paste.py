"""Adds the servers in a pasted text: all of them, or none. No server is ever overwritten."""

import re
import shlex
from dataclasses import dataclass, field
from itertools import count

from django.contrib.auth.models import User
from django.core.validators import slug_re
from django.db import transaction
from django.utils.text import slugify

from agents.errors import Refusal, RunFailure
from agents.forms.connectors import McpServerForm
from agents.models import McpServer
from agents.models.base import take_turn
from agents.tools.mcp_config import read_config
from agents.tools.mcp_entries import PastedServer, named
from agents.tools.mcp_masking import masked
from agents.wording import Wording, joined

ID_LENGTH = 24


@dataclass
class Pasted:
    added: list[McpServer] = field(default_factory=list)
    # These servers were there already, with the same settings.
    unchanged: list[McpServer] = field(default_factory=list)
    # The notes say what was left out, or taken otherwise than it was written.
    notes: list[str] = field(default_factory=list)


def add_pasted(admin: User, text: str) -> Pasted:
    """Adds the text's servers, or raises a Refusal that has a line for each fault."""
    config = read_config(text)
    pasted, faults = Pasted(notes=config.notes), []
    with transaction.atomic():
        take_turn("connectors")
        for entry in config.entries:
            if fault := entry.fault or _add(admin, entry, pasted):
                faults.append(_about(entry, fault))
            pasted.notes += [_about(entry, note) for note in entry.notes]
        if faults:
            raise Refusal(422, "invalid_config", joined("\n", faults))
    return pasted


def _add(admin: User, entry: PastedServer, pasted: Pasted) -> str:
    """Returns what is wrong with the entry, if anything is."""
    if entry.is_disabled:
        entry.notes.append(Wording("It is marked as disabled, so it was not added."))
        return ""
    pk, stored = _place_of(entry)
    if stored and _is_same(stored, entry):
        pasted.unchanged.append(stored)
        return ""
    if stored:
        return Wording(
            "Another server is named {name}. Give this one a new name, or change that one on its "
            "page.",
            name=pk,
        )
    data = {"id": pk, "command": shlex.join(entry.command), "url": entry.url}
    form = McpServerForm(data, secrets=entry.secrets)
    if not form.is_valid():
        return " ".join(str(error) for errors in form.errors.values() for error in errors)
    server = form.store(admin)
    pasted.added.append(server)
    if pk != entry.name and not entry.is_unnamed:
        entry.notes.append(Wording("It is named {name} here.", name=pk))
    if (server.shown_command, server.shown_url) != (server.command, server.url):
        entry.notes.append(
            Wording(
                "Its command or address seems to hold a secret. Pages hide that, but only “env” "
                "and “headers” are stored encrypted."
            )
        )
    return ""


def _place_of(entry: PastedServer) -> tuple[str, McpServer | None]:
    """Returns the entry's id, and any server that has it. A made-up id is numbered until free."""
    words = re.sub(r"[./@:]+", " ", masked(entry.name))
    is_valid = slug_re.match(entry.name) and len(entry.name) <= ID_LENGTH
    wanted = entry.name if is_valid else _shortened(slugify(words))
    for number in count(1):
        suffix = f"-{number}" if number > 1 else ""
        pk = (wanted or "server")[: ID_LENGTH - len(suffix)] + suffix
        stored = McpServer.objects.filter(pk=pk).first()
        if not stored or _is_same(stored, entry) or (wanted and not entry.is_unnamed):
            break
    return pk, stored


def _shortened(slug: str) -> str:
    """A long name is usually a path, such as github.com/owner/repository, whose end says most."""
    while len(slug) > ID_LENGTH and "-" in slug:
        slug = slug.partition("-")[2]
    return slug


def _is_same(server: McpServer, entry: PastedServer) -> bool:
    try:
        address = server.address()
    except RunFailure:
        return False
    stored = address.command, address.url, address.secrets
    return stored == (entry.command, entry.url, entry.secrets)


def _about(entry: PastedServer, words: str) -> Wording:
    return Wording("{name}: {words}", name=named([entry.name]), words=words)
