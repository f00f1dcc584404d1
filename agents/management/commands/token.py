from argparse import ArgumentParser
from datetime import timedelta
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError
from django.db import transaction
from django.utils import timezone

from agents.errors import Refusal
from agents.management.database import migrate_quietly
from agents.models import Token
from agents.models.spending import ALLOWANCE_FIELDS
from agents.models.users import find_user, is_taken
from agents.people import token_limits, tokens
from agents.people.token_limits import Limits


class Command(BaseCommand):
    help = "Prints a new API token, and creates the user, without a password, if there is none."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--staff", action="store_true", help="Make the user staff.")
        parser.add_argument("--name", default="", help="What will use the token.")
        for name in ALLOWANCE_FIELDS:
            words = f"Limit its {name.replace('_', ' ')}."
            parser.add_argument(f"--{name.replace('_', '-')}", metavar="N", help=words)
        parser.add_argument(
            "--model",
            action="append",
            metavar="ID",
            help="Allow only this agent or offered model. Repeat it for several.",
        )
        parser.add_argument("--days", type=int, help="Have it expire after this many days.")
        instead = parser.add_mutually_exclusive_group()
        instead.add_argument("--list", action="store_true", help="List the user's tokens instead.")
        instead.add_argument("--pause", metavar="ID", help="Pause this token instead, as staff.")
        instead.add_argument("--resume", metavar="ID", help="Resume this token instead.")

    def handle(self, *args: Any, username: str, staff: bool, **options: Any) -> None:
        username, limits = User.normalize_username(username), _limits_in(options)
        name, chosen = _cleaned("name", options["name"]), options["pause"] or options["resume"]
        if (chosen or options["list"]) and (limits or name or staff):
            raise CommandError("--list, --pause and --resume take no other options.")
        migrate_quietly()
        try:
            if chosen:
                token = Token.objects.of(find_user(username)).find(chosen)
                change = token_limits.pause if options["pause"] else token_limits.resume
                self.stdout.write(_line_about(change(None, token.pk)))
            elif options["list"]:
                for token in Token.objects.of(find_user(username)):
                    self.stdout.write(_line_about(token))
            else:
                self.stdout.write(issue_token(username, staff, name, limits))
        except Refusal as refusal:
            raise CommandError(f"{username}: {refusal.message}") from None


@transaction.atomic
def issue_token(username: str, staff: bool, name: str = "", limits: Limits | None = None) -> str:
    try:
        User._meta.get_field("username").clean(username, None)
    except ValidationError as error:
        raise CommandError(f"username: {' '.join(error.messages)}") from None
    if not is_taken(username):
        User.objects.create_user(username)
    user = find_user(username)
    if not user.is_active:
        raise CommandError(f"{username} is deactivated, so a token would not work.")
    if staff and not user.is_staff:
        user.is_staff = True
        user.save(update_fields=["is_staff"])
    return tokens.issue(user, name, limits or {})[1]


def _limits_in(options: dict[str, Any]) -> Limits:
    limits = {name: _cleaned(name, options[name]) for name in ALLOWANCE_FIELDS if options[name]}
    if options["model"]:
        limits["allowed_models"] = options["model"]
    if (days := options["days"]) is not None:
        if not 1 <= days <= token_limits.MAX_DAYS:
            raise CommandError(f"--days must be from 1 to {token_limits.MAX_DAYS}.")
        limits["expires_at"] = timezone.now() + timedelta(days)
    return limits


def _cleaned(name: str, given: str) -> Any:
    try:
        return Token._meta.get_field(name).clean(given, None)  # type: ignore[union-attr]
    except ValidationError as error:
        raise CommandError(f"--{name.replace('_', '-')}: {' '.join(error.messages)}") from None


def _line_about(token: Token) -> str:
    state = "expired" if token.has_expired else "paused" if token.is_paused else "active"
    return f"{token.pk}  {state:7}  {token}"
