from typing import Any

from django.contrib.auth.management.commands import changepassword

from agents.models.users import person_called


class Command(changepassword.Command):
    """Django's command, for a username in any letter case."""

    def handle(self, *args: Any, username: str | None = None, **options: Any) -> Any:
        if username and (person := person_called(username)):
            username = person.username
        return super().handle(*args, username=username, **options)
