import hashlib
import secrets

from django.conf import settings
from django.contrib.auth.models import User
from django.db import models

from agents.models.base import UUIDModel
from agents.models.prepared import Prepared

_holder = Prepared(lambda digest: User.objects.filter(token__digest=digest, is_active=True))


def _digest(secret: str) -> str:
    # A fast hash is enough: a token has 256 random bits, so there is nothing to guess.
    return hashlib.sha256(secret.encode()).hexdigest()


class TokenManager(models.Manager["Token"]):
    def issue(self, user: User) -> str:
        """Returns the new token. It cannot be read again."""
        secret = f"stp_{secrets.token_urlsafe(32)}"
        self.create(user=user, digest=_digest(secret))
        return secret

    def user_for(self, secret: str) -> User | None:
        return _holder.first(_digest(secret))


class Token(UUIDModel):
    """A bearer token for the API."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = TokenManager()

    def __str__(self) -> str:
        return f"Token {str(self.pk)[:8]}"
