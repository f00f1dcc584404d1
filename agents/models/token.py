import hashlib
import secrets

from django.conf import settings
from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone

from agents.errors import Refusal
from agents.models import statements
from agents.models.base import FindingQuerySet, UUIDModel
from agents.models.spending import AllowanceFigures
from agents.wording import Wording

MAX_NAME_LENGTH = 80


def bearer_secret(authorization: str) -> str | None:
    """Returns the secret in an Authorization header, or None if it has another scheme."""
    scheme, _, secret = authorization.partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else None


def digest_of(secret: str) -> str:
    # A fast hash is enough: a token has 256 random bits, so there is nothing to guess.
    return hashlib.sha256(secret.encode()).hexdigest()


def unknown_token() -> Refusal:
    return Refusal(401, "invalid_token", "That token is unknown, or has been revoked.")


class TokenManager(models.Manager["Token"]):
    def get_queryset(self) -> FindingQuerySet["Token"]:
        return FindingQuerySet(self.model).filter(revoked_at=None)

    def of(self, user: User) -> FindingQuerySet["Token"]:
        return self.get_queryset().filter(user=user).order_by("-created_at")

    def overseen_by(self, user: User) -> FindingQuerySet["Token"]:
        """Selects the tokens that the user may see, limit and pause."""
        return self.get_queryset().order_by("-created_at") if user.is_staff else self.of(user)

    def issue(self, user: User, name: str = "") -> str:
        """Returns the new token. It cannot be read again."""
        secret = f"stp_{secrets.token_urlsafe(32)}"
        self.create(user=user, name=name, digest=digest_of(secret))
        return secret

    def with_secret(self, secret: str) -> "Token | None":
        """Returns the token with its user, even if it is paused or has expired."""
        token = statements.first(Token, statements.TOKEN_WITH_DIGEST, digest_of(secret))
        user = token and statements.first(User, statements.USER_WITH_ID, token.user_id)
        if not (token and user and user.is_active) or token.revoked_at:
            return None
        token.user = user
        return token

    def user_for(self, secret: str) -> User | None:
        """Returns the token's user, if the token can be used now."""
        token = self.with_secret(secret)
        return token.user if token and not token.why_unusable() else None


class Token(UUIDModel, AllowanceFigures):
    """A bearer token for the API."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    name = models.CharField(max_length=MAX_NAME_LENGTH, blank=True, default="")
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)
    # The ids of the agents and offered models that it may use. Null allows all of its user's.
    allowed_models = models.JSONField(null=True, blank=True)
    expires_at = models.DateTimeField(null=True, blank=True)
    paused_at = models.DateTimeField(null=True, editable=False)
    # The name of the person who paused it.
    paused_by = models.CharField(max_length=150, default="", db_default="", editable=False)
    # Only staff can undo what other staff have done to somebody's token.
    is_paused_by_staff = models.BooleanField(default=False, db_default=False, editable=False)
    is_limited_by_staff = models.BooleanField(default=False, db_default=False, editable=False)
    # A revoked token keeps its row, so that its runs and its spending keep their name.
    revoked_at = models.DateTimeField(null=True, editable=False)

    objects = TokenManager()
    with_revoked = models.Manager()

    def __str__(self) -> str:
        return self.name or f"Token {str(self.pk)[:8]}"

    @property
    def name_with_owner(self) -> str:
        return f"“{self}” ({self.user})"

    @property
    def is_paused(self) -> bool:
        return self.paused_at is not None

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()

    @property
    def limits_spending(self) -> bool:
        return self.has_allowance or self.allowed_models is not None

    def may_use(self, model: str) -> bool:
        """Says whether it allows this agent or offered model, whatever its user's rights are."""
        return self.allowed_models is None or model in self.allowed_models

    def revoke(self) -> None:
        """No secret has the new digest, so a worker of an earlier release refuses it too."""
        self.revoked_at, self.digest = timezone.now(), f"revoked {self.pk}"
        self.save(update_fields=["revoked_at", "digest"])

    def why_unusable(self) -> Refusal | None:
        if self.revoked_at:
            return unknown_token()
        if self.has_expired:
            expired = Wording("The token “{name}” has expired.", name=str(self))
            return Refusal(401, "token_expired", expired)
        if not self.is_paused:
            return None
        name, by = str(self), self.paused_by or Wording("Staff")
        by_owner = Wording(
            "{by} paused the token “{name}”. Resume it in Settings.", by=by, name=name
        )
        by_staff = Wording(
            "{by} paused the token “{name}”. Ask staff to resume it.", by=by, name=name
        )
        return Refusal(403, "token_paused", by_staff if self.is_paused_by_staff else by_owner)
