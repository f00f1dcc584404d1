"""The client that an admin has registered at a sign-in service, and the scopes to ask for."""

import re

from django.contrib.auth.models import User
from django.db import transaction

from agents.errors import Refusal
from agents.models import AuditEntry, McpServer, encryption
from agents.models.service import MAX_KEY_LENGTH
from agents.models.sign_in import MAX_CLIENT_ID_LENGTH, MAX_SCOPES_LENGTH
from agents.wording import Wording


@transaction.atomic
def set_client(
    server: McpServer,
    by: User,
    *,
    client_id: str | None = None,
    secret: str | None = None,
    scopes: str | None = None,
) -> None:
    """An argument that is None changes nothing, except that a secret goes with its client."""
    row = McpServer.objects.filter(pk=server.pk, issuer=server.issuer).exclude(issuer="")
    if not (stored := row.select_for_update().first()):
        message = Wording("That server was not found to need a sign-in. Check it first.")
        raise Refusal(409, "no_sign_in", message)
    client_id = stored.client_id if client_id is None else _plain(client_id, MAX_CLIENT_ID_LENGTH)
    changes = {"client_id": client_id}
    if secret and not client_id:
        raise Refusal(422, "invalid_client", "A client secret needs its client ID.")
    if secret is not None or client_id != stored.client_id:
        changes["encrypted_client_secret"] = encryption.encrypt(_plain(secret, MAX_KEY_LENGTH))
    if scopes is not None:
        changes["scopes"] = _plain(" ".join(scopes.split()), MAX_SCOPES_LENGTH)
    if any(getattr(stored, name) != value for name, value in changes.items()):
        if client_id != stored.client_id:
            stored.connections.end()  # Their tokens belong to the other client.
        stored.connections.filter(ended_at=None).update(**changes)
        row.update(**changes)
        AuditEntry.record(by, AuditEntry.Action.SET_SIGN_IN, server)
    server.refresh_from_db()


def _plain(text: str | None, limit: int) -> str:
    text = (text or "").strip()
    if len(text) > limit or not re.fullmatch("[ -~]*", text):
        message = Wording(
            "A client ID, secret or scope holds only plain ASCII, and this one at most {limit:,} "
            "characters.",
            limit=limit,
        )
        raise Refusal(422, "invalid_client", message)
    return text
