from typing import IO

from django.contrib.auth.models import User
from django.db.models import Q
from django.http import HttpRequest, StreamingHttpResponse
from ninja import File, Router, UploadedFile

from agents import db
from agents.api import schemas
from agents.api.auth import caller
from agents.api.downloads import DOWNLOAD_REPLY, download
from agents.chats import uploads
from agents.chats.staff_access import note_read
from agents.errors import not_found
from agents.gateway.images import ImageFile, open_image
from agents.models import Attachment, Conversation, Project

router = Router(tags=["attachments"], by_alias=True)


class Unsent(schemas.Schema):
    attachments: list[schemas.Attachment]


@router.post("/attachments/upload", url_name="attach", response={201: schemas.Attachment})
async def upload_attachment(
    request: HttpRequest, file: File[UploadedFile], agentId: str = ""
) -> Attachment:
    """Send its id in a message's `attachments` within a day.

    If `agentId` names an agent that can run code, a large workbook is left for that, unread.
    """
    return await uploads.take_in(caller(request), file, agentId)


@router.get("/attachments", url_name="unsent_attachments", response=Unsent)
async def list_unsent_attachments(request: HttpRequest) -> Unsent:
    """The caller's files that are on no message yet, oldest first."""
    files = uploads.unsent().filter(uploader=caller(request))
    return Unsent.model_validate({"attachments": await db.read(lambda: list(files))})


@router.get(
    "/attachments/{id}",
    url_name="attachment",
    response={200: None},
    openapi_extra=DOWNLOAD_REPLY,
)
async def get_attachment(request: HttpRequest, id: str) -> StreamingHttpResponse:
    """An image is shown as the type that its bytes have. Anything else is only ever downloaded."""
    attachment, file = await db.read_for(caller(request).username, _open, caller(request), id)
    return await download(file, attachment.name, attachment.size)


@router.delete("/attachments/{id}", response={204: None})
async def remove_unsent_attachment(request: HttpRequest, id: str) -> None:
    own = uploads.unsent().filter(uploader=caller(request))
    await uploads.remove(await db.read(own.find, id))


@router.get(
    "/conversations/{id}/images/{digest}",
    url_name="client_image",
    response={200: None},
    openapi_extra=DOWNLOAD_REPLY,
)
async def get_client_image(request: HttpRequest, id: str, digest: str) -> StreamingHttpResponse:
    """An image that a client of /v1 sent as a data URL, as the type that its bytes have."""
    user = caller(request)
    image = await db.read_for(user.username, _open_client_image, user, id, digest)
    return await download(image.content, image.name, image.size)


def _open_client_image(user: User, conversation_id: str, digest: str) -> ImageFile:
    conversation = Conversation.objects.visible_to(user).only("pk").find(conversation_id)
    if not (image := open_image(conversation.pk, digest)):
        raise not_found("attachment")
    note_read(user, conversation.pk)
    return image


def _open(user: User, pk: str) -> tuple[Attachment, IO[bytes]]:
    in_sight = Q(conversation__in=Conversation.objects.visible_to(user))
    in_sight |= Q(project__in=Project.objects.listed_for(user))
    attachment = Attachment.objects.filter(in_sight | Q(conversation=None, uploader=user)).find(pk)
    note_read(user, attachment.conversation_id)
    try:
        return attachment, attachment.file.open("rb")
    except FileNotFoundError:
        raise not_found("attachment") from None
