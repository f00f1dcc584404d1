"""Files on a question, and what the model is given of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import Case, When
from django.utils import timezone

from agents.errors import Refusal
from agents.llm.dialect import IMAGES, ChatMessage
from agents.models import Attachment, Message, Provider
from agents.runs.excerpts import FileRoom
from agents.wording import Wording
from agents.workspace.texts import Text

MAX_PER_MESSAGE = 10

GOES_ON = (
    "[That is only the first {shown} of the {length} characters of {name}. Before you answer "
    "about the rest, search it, or use {reader} from offset {shown}.]"
)
IS_SAMPLE = (
    "[That is only the first {shown} of the {length} characters of {name}. The whole file is in "
    "the workspace, so work on it with code.]"
)
IS_CUT = (
    "[That is only the first {shown} of the {length} characters of {name}. You cannot see the "
    "rest. Say so if the answer may depend on it.]"
)


@dataclass(frozen=True)
class Question:
    text: str = ""
    files: Sequence[Attachment] = ()


def attach(user: User, question: Message, ids: Sequence[UUID]) -> None:
    unsent = Attachment.objects.filter(pk__in=ids, uploader=user, conversation=None)
    has_images = unsent.exclude(image_type="").exists()
    # Files are listed by their times. Those of uploads follow the reading, not the person's order.
    now = timezone.now()
    times = (When(pk=pk, then=now + timedelta(microseconds=n)) for n, pk in enumerate(ids))
    taken = unsent.update(conversation=question.conversation_id, created_at=Case(*times))
    if taken != len(set(ids)):
        message = Wording(
            "An attached file has expired, or has been sent already. Attach it again."
        )
        raise Refusal(404, "attachment_not_found", message)
    agent = question.conversation.agent
    if has_images and not _can_see_images(*question.run.model_for(agent)):
        message = Wording(
            "{name}'s model cannot see images. Remove them, or ask staff for a model that can.",
            name=agent.name,
        )
        raise Refusal(422, "images_not_supported", message)
    question.attachments.set(Attachment.objects.filter(pk__in=ids))


def _can_see_images(provider: Provider | None, model: str) -> bool:
    return bool(provider and provider.facts_about(model or provider.usual_model).can_see_images)


def question_prompt(
    question: Question, excerpts: Mapping[Attachment, str], reader: str, room: FileRoom
) -> ChatMessage:
    """Words a question with its files. Its images stay Attachments until `loop/images.py`."""
    parts = [
        f"[Attached image: {file.name}]"
        if file.image_type
        else _document_prompt(file, excerpts[file], reader, room)
        for file in question.files
    ]
    message: ChatMessage = {"role": "user", "content": "\n\n".join([*parts, question.text])}
    images = [file for file in question.files if file.image_type]
    return message | {IMAGES: images} if images else message


def notes_on(file: Text) -> list[str]:
    return [f"[Note on {file.name}: {note}]" for note in file.notes]


def _document_prompt(file: Attachment, text: str, reader: str, room: FileRoom) -> str:
    if file.is_unread:
        return "\n".join([f"[Attached file: {file.name}, {file.size:,} bytes]", *notes_on(file)])
    ending = f"[End of {file.name}]"
    if len(text) < file.text_length:
        sizes = {"shown": len(text), "length": file.text_length}
        words = IS_SAMPLE if room.wants_sample_of(file) else GOES_ON if reader else IS_CUT
        ending = words.format(name=file.name, reader=reader, **sizes)
    return "\n".join([f"[Attached file: {file.name}]", *notes_on(file), text, ending])
