"""Fills a new data folder with people and chats, and prints how to sign in and where to look."""

import argparse
import json
from uuid import uuid4

import django

django.setup()

from django.contrib.auth.models import User  # noqa: E402
from django.db import transaction  # noqa: E402
from django.test import Client  # noqa: E402
from django.utils import timezone  # noqa: E402

from agents.chats import search  # noqa: E402
from agents.models import Conversation, Message, Run, Step  # noqa: E402
from benchmarks import script  # noqa: E402

ANSWER = script.text(120)


def sign_in(user: User) -> str:
    browser = Client()
    browser.force_login(user)
    return browser.cookies["sessionid"].value


def store_chats(owner: User, count: int, messages: int) -> list[str]:
    """Their addresses."""
    chats = [Conversation(owner=owner, agent_id="assistant", title="A chat") for _ in range(count)]
    runs, steps, said, now = [], [], [], timezone.now()
    for chat in chats:
        for _ in range(messages // 2):
            chat.version += 1
            run = Run(conversation=chat, agent_id="assistant", user=owner, worker=uuid4())
            run.state, run.ended_at, run.version = Run.State.DONE, now, chat.version
            step = Step(run=run, agent_id="assistant", kind="model", state="done", ended_at=now)
            run.question = Message(role="user", text="What next?", parent=chat.leaf)
            chat.leaf = Message(role="assistant", text=ANSWER, parent=run.question, step=step)
            for message in (run.question, chat.leaf):
                message.conversation, message.run = chat, run
                said.append(message)
            runs.append(run)
            steps.append(step)
    Conversation.objects.bulk_create(chats)
    Run.objects.bulk_create(runs)
    Step.objects.bulk_create(steps)
    Message.objects.bulk_create(said)
    return [chat.get_absolute_url() for chat in chats]


@transaction.atomic
def seed(people: int, chats: int, messages: int) -> dict[str, list[str]]:
    """With chats, every session is their owner's."""
    users = [User.objects.create(username=f"person{number}") for number in range(people)]
    paths = store_chats(users[0], chats, messages)
    while batch := search.next_batch():
        search.store(batch)
    return {"sessions": [sign_in(users[0] if chats else user) for user in users], "chats": paths}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("people", "chats", "messages"):
        parser.add_argument(name, type=int)
    print(json.dumps(seed(**vars(parser.parse_args()))))
