"""Fills a new data folder for a scene, and prints how to sign in and where to look."""

import argparse
import json
from uuid import uuid4

import django

django.setup()

from django.conf import settings  # noqa: E402
from django.contrib.auth.models import User  # noqa: E402
from django.db import transaction  # noqa: E402
from django.test import Client  # noqa: E402

from agents.chats import search  # noqa: E402
from agents.models import Agent, Charge, Provider, Token  # noqa: E402
from benchmarks import script  # noqa: E402
from tests.support.long_chats import store_chat  # noqa: E402

ANSWER = script.text(120)
TABLE = "| A | B | C |\n|---|---|---|\n" + "| one | two | three |\n" * 2000


def sign_in(user: User) -> str:
    browser = Client()
    browser.force_login(user)
    return browser.cookies["sessionid"].value


def long_scene(owner: User) -> dict[str, str]:
    """Stores a chat of 2,000 messages, for a model with a window of 32k tokens."""
    Provider.objects.default()
    Provider.objects.update(context_tokens=32_768)
    return {"long": str(store_chat(owner, turns=1000, answer=ANSWER).pk)}


def moving_scene(bystander: User) -> dict[str, str]:
    Agent.objects.create(id="bystander", name="Bystander")
    heavy = User.objects.create(username="heavy", is_staff=True)
    return {
        "token": Token.objects.issue(heavy),
        "session": sign_in(heavy),
        "bystander": Token.objects.issue(bystander),
        "bystander_session": sign_in(bystander),
        "database": str(settings.DATABASES["default"]["NAME"]),
    }


def heavy_scene(bystander: User) -> dict[str, str]:
    seeded, heavy = moving_scene(bystander), User.objects.get(username="heavy")
    spent = {"prompt_tokens": 900, "completion_tokens": 100, "agent": "assistant", "model": "old"}
    flags = {"is_estimate": False, "was_finished": True, "was_cut_off": False}
    Charge.objects.bulk_create(
        Charge(id=uuid4(), user=heavy, **spent, **flags) for _ in range(100_000)
    )
    return seeded | {
        "tools": str(store_chat(heavy, turns=1000, tool_calls=30, answer=ANSWER).pk),
        "doomed": str(store_chat(heavy, turns=2000, answer=ANSWER).pk),
        "tables": str(store_chat(heavy, turns=5, answer=TABLE).pk),
    }


def gateway_scene(first_person: User) -> dict[str, str]:
    provider = Provider.objects.default()
    assert provider
    provider.offer_only([provider.default_model])
    Provider.objects.update(context_tokens=400_000)
    return {
        "provider": str(provider.pk),
        "model": f"{provider.name}/{provider.default_model}",
        "database": str(settings.DATABASES["default"]["NAME"]),
    }


SCENES = {
    "plain": lambda first_person: {},
    "long": long_scene,
    "heavy": heavy_scene,
    "moving": moving_scene,
    "gateway": gateway_scene,
}


@transaction.atomic
def seed(people: int, scene: str) -> dict[str, object]:
    users = [User.objects.create(username=f"person{number}") for number in range(people)]
    seeded = SCENES[scene](users[0])
    while batch := search.next_batch():
        search.store(batch)
    return {"sessions": list(map(sign_in, users)), "seeded": seeded}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("people", type=int)
    parser.add_argument("scene", choices=SCENES)
    print(json.dumps(seed(**vars(parser.parse_args()))))
