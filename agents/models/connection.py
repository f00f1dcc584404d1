"""Each person's own sign-in to a remote MCP server."""

from django.contrib.auth.models import User
from django.db import models
from django.db.models import F, Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from agents.models.base import UUIDModel
from agents.models.sign_in import SignInSettings
from agents.models.tool_servers import McpServer

# It names all that a connection depends on, so that a change which sends no signal ends it too.
_IN_FORCE = Q(
    ended_at=None,
    user__is_active=True,
    server__url=F("url"),
    server__issuer=F("issuer"),
    server__client_id=F("client_id"),
)


class ConnectionQuerySet(models.QuerySet["Connection"]):
    def in_force(self) -> "ConnectionQuerySet":
        return self.filter(_IN_FORCE)

    def signed_in(self) -> "ConnectionQuerySet":
        return self.in_force().filter(connected_at__isnull=False, has_expired=False)

    def lapsed(self) -> "ConnectionQuerySet":
        """Selects the connections whose tokens are still to be revoked and deleted."""
        return self.exclude(pk__in=Connection.objects.in_force().values("pk"))

    def end(self) -> int:
        """Ends these connections, so that no further request uses their tokens."""
        return self.filter(ended_at=None).update(ended_at=timezone.now())


class Connection(UUIDModel, SignInSettings):
    """A person's sign-in. It copies its server's settings, so it can be revoked without them."""

    class State(models.TextChoices):
        NOT_CONNECTED = "not_connected", _("Not connected")
        CONNECTED = "connected", _("Connected")
        EXPIRED = "expired", _("Your sign-in has ended")
        NEEDS_PERMISSION = "needs_permission", _("It asks for more permissions")

    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="connections")
    server = models.ForeignKey(McpServer, models.SET_NULL, null=True, related_name="connections")
    url = models.CharField(max_length=500)
    # The SDK's own record of the tokens, which also holds its lock on a refresh.
    encrypted_tokens = models.TextField(blank=True, editable=False)
    # Null until the person first comes back from signing in.
    connected_at = models.DateTimeField(null=True)
    has_expired = models.BooleanField(default=False)
    # What the server has asked for since, which the next sign-in adds.
    wanted_scopes = models.TextField(blank=True)
    ended_at = models.DateTimeField(null=True)
    # When a worker began to revoke it.
    claimed_at = models.DateTimeField(null=True)

    objects = ConnectionQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["user", "server"], condition=Q(ended_at=None), name="one_connection_each"
            )
        ]

    def __str__(self) -> str:
        return f"{self.user_id} at {self.server_id}"

    @property
    def state(self) -> State:
        if not self.connected_at:
            return self.State.NOT_CONNECTED
        if self.has_expired:
            return self.State.EXPIRED
        return self.State.NEEDS_PERMISSION if self.wanted_scopes else self.State.CONNECTED


class SignInRecord(UUIDModel):
    """What the SDK keeps while a person is away signing in, so that any worker can finish."""

    connection = models.ForeignKey(Connection, models.CASCADE, related_name="records")
    key = models.CharField(max_length=128)
    encrypted_value = models.TextField(editable=False)
    expires_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["connection", "key"], name="one_sign_in_record_each")
        ]

    def __str__(self) -> str:
        return self.key
