import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError

from agents.management.database import in_words, migrate_quietly
from agents.models.users import person_called
from agents.transfer.chat_by_chat import move_in
from agents.transfer.outcome import Outcome
from agents.transfer.rows import Importer

INTERRUPTED = 130


class Command(BaseCommand):
    help = "Imports a file of chats for one person. It works while serving, and repeats nothing."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")
        parser.add_argument("file", type=Path, help="The ZIP or JSON, as it was downloaded.")
        parser.add_argument("--agent", default="", help="The id of the agent for chats with none.")

    def handle(self, *args: Any, username: str, file: Path, agent: str, **options: Any) -> None:
        if not file.is_file():
            raise CommandError(f"{file} is not a file.")
        migrate_quietly()
        if not (user := person_called(username)) or not user.is_active:
            raise CommandError(f"There is no active person called {username}.")
        outcome = Outcome()
        try:
            with in_words(), file.open("rb") as upload:
                self.show(move_in(upload, Importer.of(user, agent), outcome), outcome)
        except OSError as error:
            raise CommandError(f"{file} cannot be read: {error.strerror}.") from None
        except KeyboardInterrupt:
            message = "Interrupted. Run it again to import the rest."
            raise CommandError(message, returncode=INTERRUPTED) from None
        finally:
            if outcome.has_chats or outcome.skipped_count > 1 or outcome.left_out:
                self.stdout.write("\n".join(report(outcome)))
        if outcome.problems:
            raise CommandError(" ".join(outcome.problems))

    def show(self, progress: Iterator[float], outcome: Outcome) -> None:
        for fraction in progress:
            if sys.stderr.isatty():
                self.stderr.write(f"{fraction:4.0%}, {outcome.read:,} read", str, ending="\r")


def report(outcome: Outcome) -> Iterator[str]:
    yield f"Chats imported: {outcome.imported:,}. Already here: {outcome.already_here:,}."
    if outcome.updated:
        yield f"New messages: {outcome.added_messages:,}, in {outcome.updated:,} of those here."
    for words, count in outcome.left_out_in_words:
        yield f"Left out: {words} ({count:,})"
    for chat in outcome.skipped:
        # A title is somebody else's text, and must not steer the terminal.
        yield "Skipped: " + "".join(c if c.isprintable() else " " for c in chat.in_words)
    if outcome.unnamed:
        yield f"Skipped: {outcome.unnamed:,} more."
