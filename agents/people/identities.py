"""Which person an OpenID Connect identity is: by issuer and subject, never by name or email."""

# mypy: disable-error-code="import-untyped"
import re
from itertools import count
from typing import Any, NamedTuple

from allauth.socialaccount.models import SocialAccount
from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.utils.translation import gettext as _

from agents.errors import Refusal
from agents.models import AuditEntry
from agents.models.base import take_turn
from agents.models.users import is_taken
from agents.people import invites

# This leaves room in a username for a number that makes it unique.
MAX_NAME_LENGTH = 140


class Identity(NamedTuple):
    subject: str
    name: str
    verified_email: str


def provider_name() -> str:
    """Returns the identity provider's name, or an empty string if none is set up."""
    return settings.OIDC_NAME if settings.OIDC_ISSUER else ""


def is_connected(user: User) -> bool:
    return bool(_accounts().filter(user=user).exists())


@transaction.atomic
def admit(identity: Identity, invite_id: str | None) -> User:
    take_turn("identities")
    if account := _accounts().filter(uid=identity.subject).first():
        user: User = account.user
        if not user.is_active:
            raise Refusal(403, "deactivated", _("Your account has been deactivated."))
        return user
    user = User(username=_free_username(identity.name), email=identity.verified_email)
    user.set_unusable_password()
    if invite_id:
        invites.accept(invite_id, user)
    elif settings.OIDC_SIGN_UP:
        user.save()
        AuditEntry.record(user, AuditEntry.Action.JOIN, settings.OIDC_NAME)
    else:
        message = _(
            "Nobody here has connected that identity. Ask an admin for an invite, or sign in "
            "with your password and connect it."
        )
        raise Refusal(403, "sign_up_closed", message)
    connect(user, identity)
    return user


@transaction.atomic
def connect(user: User, identity: Identity) -> None:
    """Connects the identity to the user, in place of any that they had."""
    take_turn("identities")
    if _accounts().filter(uid=identity.subject).exclude(user=user).exists():
        raise Refusal(409, "identity_taken", _("That identity is connected to somebody else."))
    _accounts().filter(user=user).delete()
    SocialAccount.objects.create(user=user, provider=settings.OIDC_ISSUER, uid=identity.subject)


def disconnect(user: User) -> None:
    if not user.has_usable_password():
        raise Refusal(409, "no_password", _("Set a password first, or you could not sign in."))
    _accounts().filter(user=user).delete()


def _accounts() -> Any:
    return SocialAccount.objects.filter(provider=settings.OIDC_ISSUER)


def _free_username(wanted: str) -> str:
    plain = re.sub(r"[^\w.+-]", "", User.normalize_username(wanted).partition("@")[0])
    base = plain.strip(".")[:MAX_NAME_LENGTH] or "person"
    names = (base if number == 1 else f"{base}{number}" for number in count(1))
    return next(name for name in names if not is_taken(name))
