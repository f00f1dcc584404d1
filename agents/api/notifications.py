"""The caller's notifications, and how they are told of them."""

from datetime import datetime
from typing import Literal
from uuid import UUID

from django.http import HttpRequest
from ninja import Router
from pydantic import Field

from agents import db
from agents.api import schemas
from agents.api.auth import caller
from agents.api.people.schemas import Body, Done
from agents.api.schemas.base import NullIfBlank
from agents.chats import unread as reading
from agents.notifications import choices, ways

router = Router(tags=["notifications"], by_alias=True)

Kind = Literal["needs_approval", "limit", "failed", "done"]


class Notification(schemas.Schema):
    id: UUID
    kind: Kind
    run_id: UUID
    conversation_id: UUID
    is_read: bool
    created_at: datetime


class Notifications(schemas.Schema):
    notifications: list[Notification]
    has_next: bool


class NotificationSettings(schemas.Schema):
    by_mail: bool
    webhook_host: NullIfBlank = Field(description="The rest of its address is never shown.")
    kinds: list[Kind] = Field(description="Those that are sent, and that a browser shows.")
    includes_text: bool = Field(description="Whether they hold the title and the answer's start.")
    mail_problem: NullIfBlank = Field(description="Why the latest mail was not sent.")
    webhook_problem: NullIfBlank = Field(description="Why the latest post failed.")


class NotificationChanges(Body):
    by_mail: bool | None = None
    webhook_url: schemas.Text | None = Field(
        None, max_length=ways.MAX_URL_LENGTH, description="An empty text removes the webhook."
    )
    kinds: list[Kind] | None = Field(None, max_length=20)
    includes_text: bool | None = None


class TrialDelivery(schemas.Schema):
    way: Literal["mail", "webhook"]
    problem: NullIfBlank = Field(description="Null if it was sent.")


class TrialDeliveries(schemas.Schema):
    deliveries: list[TrialDelivery]


@router.get("/notifications", response=Notifications)
async def list_notifications(
    request: HttpRequest, page: int = 1, unread: bool = False
) -> Notifications:
    """The caller's own, the latest first, 100 to a page. Listing them marks none as read."""
    found, has_next = await db.read(reading.page_of, caller(request), page, only_unread=unread)
    return Notifications.model_validate({"notifications": found, "has_next": has_next})


@router.post("/notifications/read", response=Done)
async def read_all_notifications(request: HttpRequest) -> Done:
    await db.write(reading.read_all, caller(request))
    return Done()


@router.post("/notifications/{notification_id}/read", response=Notification)
async def read_notification(request: HttpRequest, notification_id: str) -> Notification:
    read = await db.write(reading.read_one, caller(request), notification_id)
    return Notification.model_validate(read)


@router.post("/conversations/{conversation_id}/read", response=Done)
async def read_conversation(request: HttpRequest, conversation_id: str) -> Done:
    """Marks the caller's notifications in it as read."""
    await db.write(reading.read_chat, caller(request), conversation_id)
    return Done()


@router.get("/me/notifications", response=NotificationSettings)
async def get_notification_settings(request: HttpRequest) -> NotificationSettings:
    return NotificationSettings.model_validate(await db.read(choices.settings_of, caller(request)))


@router.patch("/me/notifications", response=NotificationSettings)
async def change_notification_settings(
    request: HttpRequest, body: NotificationChanges
) -> NotificationSettings:
    """What is left out, or null, stays as it is."""
    await choices.change(request, caller(request), choices.Changes(**body.model_dump()))
    return await get_notification_settings(request)


@router.post("/me/notifications/test", response=TrialDeliveries)
async def send_test_notification(request: HttpRequest) -> TrialDeliveries:
    """Sends a test by each way that is turned on, and waits for the outcome."""
    problems = await choices.send_test(caller(request))
    deliveries = [{"way": way, "problem": problem} for way, problem in problems.items()]
    return TrialDeliveries.model_validate({"deliveries": deliveries})
