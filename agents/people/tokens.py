"""The API tokens that people make for themselves."""

from django.contrib.auth.models import User
from django.db import transaction
from django.utils.translation import gettext as _

from agents.errors import Refusal
from agents.models import Token
from agents.models.base import take_turn
from agents.models.token import digest_of
from agents.people.token_limits import Limits, apply_limits

MAX_TOKENS = 50


@transaction.atomic
def make(user: User, name: str, limits: Limits | None = None) -> tuple[Token, str]:
    take_turn(f"tokens of {user.pk}")
    if Token.objects.of(user).count() >= MAX_TOKENS:
        message = _("You can have at most %(limit)d tokens. Revoke one first.")
        raise Refusal(409, "too_many_tokens", message % {"limit": MAX_TOKENS})
    return issue(user, name, limits or {})


@transaction.atomic
def issue(user: User, name: str, limits: Limits) -> tuple[Token, str]:
    """Returns the token and its secret, however many the person has."""
    secret = Token.objects.issue(user, name)
    token = Token.objects.select_related("user").get(digest=digest_of(secret))
    token.save(update_fields=apply_limits(token, limits))
    return token, secret


def revoke(user: User, pk: object) -> None:
    Token.objects.of(user).find(pk).revoke()
