"""Making, changing and deleting the prompts that a person keeps."""

import unicodedata

from django.contrib.auth.models import User
from django.db import transaction

from agents import broadcast
from agents.errors import Refusal
from agents.models import SavedPrompt
from agents.models.base import take_turn
from agents.models.saved_prompt import MAX_PROMPTS


@transaction.atomic
def make(user: User, name: str, text: str) -> SavedPrompt:
    take_turn(f"prompts of {user.pk}")
    if SavedPrompt.objects.of(user).count() >= MAX_PROMPTS:
        raise Refusal(
            409,
            "too_many_prompts",
            "You can save {limit} prompts. Delete one first.",
            limit=MAX_PROMPTS,
        )
    return _save(user, SavedPrompt(user=user), name, text)


@transaction.atomic
def change(user: User, pk: object, name: str | None = None, text: str | None = None) -> SavedPrompt:
    take_turn(f"prompts of {user.pk}")
    prompt = SavedPrompt.objects.of(user).find(pk)
    return _save(user, prompt, name or prompt.name, text or prompt.text)


@transaction.atomic
def delete(user: User, pk: object) -> None:
    take_turn(f"prompts of {user.pk}")
    SavedPrompt.objects.of(user).find(pk).delete()
    broadcast.status_changed(user.pk)


def _save(user: User, prompt: SavedPrompt, name: str, text: str) -> SavedPrompt:
    prompt.name, prompt.text = _tidied(name), text
    others = SavedPrompt.objects.of(user).exclude(pk=prompt.pk).values_list("name", flat=True)
    # Compared here, since SQLite knows the case of ASCII letters alone.
    if prompt.name.casefold() in map(str.casefold, others):
        raise Refusal(
            409, "prompt_exists", "You already have a prompt named {name}.", name=prompt.name
        )
    prompt.save()
    broadcast.status_changed(user.pk)
    return prompt


def _tidied(name: str) -> str:
    """Drops the slash that people type before a name, and puts the name on one line."""
    name = " ".join(name.split()).lstrip("/ ")
    if not name or any(unicodedata.category(each) == "Cc" for each in name):
        raise Refusal(422, "invalid_request", "Give the prompt a name that can be typed.")
    return name
