from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError
from django.db import transaction

from agents.errors import Refusal
from agents.management.database import migrate_quietly
from agents.models import Token
from agents.models.users import find_user, is_taken


class Command(BaseCommand):
    help = "Prints a new API token, and creates the user, without a password, if there is none."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--staff", action="store_true", help="Make the user staff.")

    def handle(self, *args: Any, username: str, staff: bool, **options: Any) -> None:
        migrate_quietly()
        self.stdout.write(issue_token(User.normalize_username(username), staff))


@transaction.atomic
def issue_token(username: str, staff: bool) -> str:
    try:
        User._meta.get_field("username").clean(username, None)
    except ValidationError as error:
        raise CommandError(f"username: {' '.join(error.messages)}") from None
    if not is_taken(username):
        User.objects.create_user(username)
    try:
        user = find_user(username)
    except Refusal as refusal:
        raise CommandError(f"{username}: {refusal.message}") from None
    if not user.is_active:
        raise CommandError(f"{username} is deactivated, so a token would not work.")
    if staff and not user.is_staff:
        user.is_staff = True
        user.save(update_fields=["is_staff"])
    return Token.objects.issue(user)
