from django.http import HttpRequest, StreamingHttpResponse
from ninja import Router

from agents import db, sse
from agents.api import schemas
from agents.api.auth import caller
from agents.api.events import EVENT_STREAM_REPLY, read_run, stream_of
from agents.chats.staff_access import note_read_apart
from agents.models import Step
from agents.runner import controls
from agents.runs import holding
from agents.runs.approvals import decide
from agents.runs.details import detailed

router = Router(tags=["runs"], by_alias=True)

NO_OPTIONS = schemas.StopOptions()


class SourceAsRead(schemas.Source):
    passages: list[str]


class Sources(schemas.Schema):
    sources: list[SourceAsRead]


@router.get("/runs/{id}", response=schemas.Run)
async def get_run(request: HttpRequest, id: str) -> schemas.Run:
    run = await read_run(caller(request), id)
    await note_read_apart(caller(request), run.conversation_id)
    return run


@router.get("/runs/{id}/sources", response=Sources)
async def get_run_sources(request: HttpRequest, id: str) -> Sources:
    """The run's `sources`, each with the passages that its answer drew on, as they were read."""
    user = caller(request)
    run = await db.read_for(user.username, detailed, id, user)
    await note_read_apart(user, run.conversation_id)
    return Sources.model_validate({"sources": [each._asdict() for each in run.drawn_on]})


@router.patch("/runs/{id}", response=schemas.Run)
async def reword_held_run(request: HttpRequest, id: str, body: schemas.Wording) -> schemas.Run:
    await db.write(holding.reword, caller(request), id, body.text)
    return await read_run(caller(request), id)


@router.delete("/runs/{id}", response={204: None})
async def remove_held_run(request: HttpRequest, id: str) -> None:
    await db.write(holding.withdraw, caller(request), id)


@router.get(
    "/runs/{id}/events", url_name="events", response={200: None}, openapi_extra=EVENT_STREAM_REPLY
)
async def get_run_events(request: HttpRequest, id: str) -> StreamingHttpResponse:
    """From the start, or from `Last-Event-ID`. Leaving stops nothing."""
    return stream_of(request, await get_run(request, id), sse.Cursor.of(request))


@router.post("/runs/{id}/stop", url_name="stop", throttle=[], response=schemas.StopResult)
async def stop_run(
    request: HttpRequest, id: str, body: schemas.StopOptions = NO_OPTIONS
) -> schemas.StopResult:
    """Stops this run alone, and waits for that."""
    aborted = await controls.stop_run(caller(request), id, body.partial)
    # A stop by staff has its own entry in the audit log. One that stopped nothing is a reading.
    run = await (read_run(caller(request), id) if aborted else get_run(request, id))
    return schemas.StopResult(aborted=aborted, run=run)


@router.post("/runs/{id}/steps/{stepId}/approve", url_name="approve", response=schemas.Run)
async def approve_step(request: HttpRequest, id: str, stepId: str) -> schemas.Run:
    """Lets a call that is `awaiting_approval` run. Only for the run's own user."""
    await db.write(decide, caller(request), id, stepId, Step.Decision.APPROVED)
    return await read_run(caller(request), id)


@router.post("/runs/{id}/steps/{stepId}/deny", url_name="deny", response=schemas.Run)
async def deny_step(request: HttpRequest, id: str, stepId: str) -> schemas.Run:
    """The call is skipped, the model is told so, and the run goes on."""
    await db.write(decide, caller(request), id, stepId, Step.Decision.DENIED)
    return await read_run(caller(request), id)
