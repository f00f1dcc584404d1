"""The SDK's store for one connection: encrypted rows, which all workers share."""

from datetime import timedelta
from typing import TYPE_CHECKING
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from agents import db
from agents.errors import RunFailure
from agents.models import Connection, SignInRecord, encryption

if TYPE_CHECKING:
    from mcp.client.oauth import StoreKey

# Each press of Connect leaves a record. Beyond this many, the oldest sign-in cannot be finished.
MAX_RECORDS = 20
_TOKENS = "tokens"


class Store:
    """The store also serves a connection that has ended, so a late refresh's token is revoked."""

    def __init__(self, connection_id: UUID) -> None:
        self._id = connection_id
        self._connection = Connection.objects.filter(pk=connection_id)
        self._records = SignInRecord.objects.filter(connection=connection_id)

    async def get(self, key: "StoreKey", /) -> str | None:
        return await db.read(self._read, key)

    async def compare_and_set(
        self, key: "StoreKey", expected: str | None, value: str | None, ttl: int | None, /
    ) -> bool:
        return await db.write(self._replace, key, expected, value, ttl)

    def _read(self, key: "StoreKey") -> str | None:
        if key.kind == _TOKENS:
            stored = self._connection.values_list("encrypted_tokens", flat=True).first()
        else:
            fresh = self._records.filter(key=str(key)).exclude(expires_at__lte=timezone.now())
            stored = fresh.values_list("encrypted_value", flat=True).first()
        try:
            return encryption.decrypt(stored or "") or None
        except RunFailure:  # The secret has changed, and signing in again mends that.
            return None

    @transaction.atomic
    def _replace(
        self, key: "StoreKey", expected: str | None, value: str | None, ttl: int | None
    ) -> bool:
        if not self._connection.select_for_update().values_list("pk").first():
            from mcp.client.oauth import OAuthError

            raise OAuthError("The connection was removed", reason="disconnected")
        if self._read(key) != expected:
            return False
        if key.kind == _TOKENS:
            self._connection.update(encrypted_tokens=encryption.encrypt(value or ""))
            return True
        self._records.filter(key=str(key)).delete()
        if value is not None:
            surplus = self._records.order_by("-expires_at").values_list("pk", flat=True)
            self._records.filter(pk__in=list(surplus[MAX_RECORDS - 1 :])).delete()
            SignInRecord.objects.create(
                connection_id=self._id,
                key=str(key),
                encrypted_value=encryption.encrypt(value),
                expires_at=None if ttl is None else timezone.now() + timedelta(seconds=ttl),
            )
        return True
