"""The API tokens that people make for themselves."""

from django.contrib.auth.models import User
from django.db import transaction
from django.utils.translation import gettext as _

from agents.errors import Refusal
from agents.models import Token
from agents.models.base import take_turn
from agents.models.token import digest_of

MAX_TOKENS = 50


@transaction.atomic
def make(user: User, name: str) -> tuple[Token, str]:
    take_turn(f"tokens of {user.pk}")
    if Token.objects.of(user).count() >= MAX_TOKENS:
        message = _("You can have at most %(limit)d tokens. Revoke one first.")
        raise Refusal(409, "too_many_tokens", message % {"limit": MAX_TOKENS})
    secret = Token.objects.issue(user, name)
    return Token.objects.get(digest=digest_of(secret)), secret


def revoke(user: User, pk: object) -> None:
    Token.objects.of(user).find(pk).delete()
