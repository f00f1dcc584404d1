"""What a person is told when a form has been saved."""

from django.contrib import messages
from django.contrib.messages.storage.base import Message
from django.http import HttpRequest


def say_once(request: HttpRequest, words: str, level: int = messages.SUCCESS) -> None:
    """Adds a banner, unless the first half of a double click has left the same one waiting."""
    waiting = messages.get_messages(request)
    if Message(level, words) not in waiting:
        messages.add_message(request, level, words)
