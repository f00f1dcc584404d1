import asyncio

from django.contrib.auth.models import User
from django.http import HttpRequest, StreamingHttpResponse
from ninja import Router, Status
from ninja.responses import codes_4xx

from agents import db, sse
from agents.api import schemas
from agents.api.auth import caller
from agents.api.bodies import documented, read_json
from agents.api.events import EVENT_STREAM_REPLY, read_run, stream_of
from agents.models import Agent, Conversation
from agents.runner import controls
from agents.runner.feed import add_unsaved_text
from agents.runner.lifecycle import current_runner
from agents.runs.branching import add_versions
from agents.runs.holding import queue_of
from agents.runs.sending import Send
from agents.runs.turns import turns_of

router = Router(tags=["conversations"], by_alias=True)


@router.post(
    "/conversations",
    response={201: schemas.Conversation, codes_4xx: schemas.Error},
    openapi_extra=documented(schemas.NewConversation),
)
async def create_conversation(request: HttpRequest) -> Status[schemas.Conversation]:
    agent = await db.read(Agent.objects.find, read_json(request, schemas.NewConversation).agent_id)
    conversation = await db.write(Conversation.objects.create, owner=caller(request), agent=agent)
    return Status(201, schemas.Conversation.of(conversation, []))


@router.get("/conversations/{id}", response={200: schemas.Conversation, codes_4xx: schemas.Error})
async def get_conversation(request: HttpRequest, id: str) -> schemas.Conversation:
    return await read_conversation(caller(request), id)


async def read_conversation(user: User, pk: object) -> schemas.Conversation:
    conversation = await db.read(Conversation.objects.visible_to(user).find, pk)
    turns = await db.read_slowly(turns_of, conversation)
    await db.read_slowly(add_versions, conversation, turns)
    add_unsaved_text(current_runner(), turns)
    queue = await db.read(lambda: list(queue_of(conversation.pk)))
    return schemas.Conversation.of(conversation, turns, queue)


@router.post(
    "/conversations/{id}/messages",
    response={202: schemas.Accepted, codes_4xx: schemas.Error},
    openapi_extra=documented(schemas.NewMessage) | EVENT_STREAM_REPLY,
)
async def send_message(
    request: HttpRequest, id: str
) -> Status[schemas.Accepted] | StreamingHttpResponse:
    """Starts a run. With `Accept: text/event-stream` the reply is that run's events."""
    body = read_json(request, schemas.NewMessage)
    is_streamed = "text/event-stream" in request.headers.get("Accept", "").lower()
    # The request's task ends with its connection, even before the first event has been sent.
    tether = asyncio.current_task() if is_streamed and body.on_disconnect == "stop" else None
    send = Send(caller(request), id, body.text, body.client_id or "", when_busy=body.when_busy)
    run = await controls.send(send, tether=tether)
    if is_streamed:
        return stream_of(request, await read_run(caller(request), run.pk), sse.Cursor())
    return Status(202, schemas.Accepted(run_id=run.pk))
