import os
from typing import Any

from django.contrib.auth.management.commands import createsuperuser
from django.core.management import CommandError

from agents.models.users import is_taken

TAKEN = "Error: That username is already taken."


class Command(createsuperuser.Command):
    """Django's command, which also refuses a username that is taken in another letter case."""

    def handle(self, *args: Any, **options: Any) -> Any:
        preset = "" if options["interactive"] else os.environ.get("DJANGO_SUPERUSER_USERNAME", "")
        if is_taken(options["username"] or preset):
            raise CommandError(TAKEN)
        return super().handle(*args, **options)

    def get_input_data(self, field: Any, message: str, default: Any = None) -> Any:
        typed = super().get_input_data(field, message, default)
        if field.name == "username" and typed and is_taken(typed):
            self.stderr.write(TAKEN)
            return None
        return typed
