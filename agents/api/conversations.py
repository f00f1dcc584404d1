import asyncio
from uuid import UUID

from django.db import transaction
from django.http import HttpRequest, StreamingHttpResponse
from ninja import Router

from agents import db, sse
from agents.api import schemas
from agents.api.auth import caller, token_of
from agents.api.events import EVENT_STREAM_REPLY, read_run, stream_of
from agents.api.transcript import read_conversation
from agents.errors import Refusal
from agents.loop import chat_tools
from agents.models import Conversation
from agents.models.agent import usable_agent
from agents.models.project import hold_project
from agents.runner import controls
from agents.runs.sending import Send
from stopproject.short_route import asks_for_stream

router = Router(tags=["conversations"], by_alias=True)

MAX_TURNS_A_PAGE = 1000


@router.post("/conversations", response={201: schemas.Conversation})
async def create_conversation(
    request: HttpRequest, body: schemas.NewConversation
) -> schemas.Conversation:
    user = caller(request)
    agent = await db.read(usable_agent, user, body.agent_id)
    tools = await db.read(chat_tools.checked, user, agent, body.tools) if body.tools else []

    @transaction.atomic
    def create() -> Conversation:
        project = None if body.project_id is None else hold_project(user, body.project_id)
        return Conversation.objects.create(
            owner=user, agent=agent, project=project, wants_title=body.auto_title, tools=tools
        )

    conversation = await db.write(create)
    return schemas.Conversation.of(conversation, project_id=conversation.project_id)


@router.get("/conversations/{id}", response=schemas.Conversation)
async def get_conversation(
    request: HttpRequest, id: str, limit: int | None = None, before: UUID | None = None
) -> StreamingHttpResponse:
    """Whole, or its last `limit` turns, or those `before` a question."""
    if limit is not None and not 1 <= limit <= MAX_TURNS_A_PAGE:
        raise Refusal(
            422, "invalid_request", "limit must be from 1 to {limit:,}.", limit=MAX_TURNS_A_PAGE
        )
    return await read_conversation(caller(request), id, limit, before)


@router.post(
    "/conversations/{id}/messages",
    url_name="send",
    response={202: schemas.Accepted},
    openapi_extra=EVENT_STREAM_REPLY,
)
async def send_message(
    request: HttpRequest, id: str, body: schemas.NewMessage
) -> schemas.Accepted | StreamingHttpResponse:
    """Starts a run. With `Accept: text/event-stream` the reply is that run's events."""
    is_streamed = asks_for_stream(request.headers.get("Accept", ""))
    # The request's task ends with its connection, even before the first event has been sent.
    tether = asyncio.current_task() if is_streamed and body.on_disconnect == "stop" else None
    send = Send(
        caller(request),
        id,
        body.text,
        body.client_id or "",
        when_busy=body.when_busy,
        attachments=body.attachments,
        token=token_of(request),
        pick=body.pick,
        resumable=body.resumable,
    )
    run = await controls.send(send, tether=tether)
    if is_streamed:
        return stream_of(request, await read_run(caller(request), run.pk), sse.Cursor())
    return schemas.Accepted(run_id=run.pk)
