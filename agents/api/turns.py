"""What can be done after a stop, or instead of one."""

from dataclasses import replace

from django.http import HttpRequest, StreamingHttpResponse
from ninja import Router

from agents import db
from agents.api import schemas
from agents.api.auth import caller, token_of
from agents.api.events import read_run
from agents.api.transcript import read_conversation
from agents.models import Run
from agents.runner import controls
from agents.runner.lifecycle import current_runner
from agents.runs import branching, editing, skips
from agents.runs.admission import Start
from agents.runs.continuing import Continue
from agents.runs.sending import Retry

router = Router(tags=["runs"], by_alias=True)

ACCEPTED = {202: schemas.Accepted}
AS_THE_CHAT_HAS = schemas.ModelOptions()


class KeepRunning(schemas.Schema):
    keep_running: bool


@router.post("/runs/{id}/continue", response=ACCEPTED)
async def continue_run(
    request: HttpRequest, id: str, body: schemas.ModelOptions = AS_THE_CHAT_HAS
) -> schemas.Accepted:
    """A new run goes on from where this one was stopped or failed. A held run is sent now."""
    return await _begin(request, Continue(caller(request), id, pick=body.pick))


@router.post("/runs/{id}/wrap-up", response=ACCEPTED)
async def wrap_up_run(request: HttpRequest, id: str) -> schemas.Accepted:
    """Ends its tools and asks for a last answer. For a run that has ended, a new run does that."""
    run_id = await controls.wrap_up(caller(request), id, token=token_of(request))
    return schemas.Accepted(run_id=run_id)


@router.post("/runs/{id}/steps/{stepId}/skip", url_name="skip", throttle=[], response=schemas.Run)
async def skip_step(request: HttpRequest, id: str, stepId: str) -> schemas.Run:
    """Ends one tool call or nested agent. Its parent is told, and carries on."""
    await db.write(skips.skip, caller(request), id, stepId)
    return await read_run(caller(request), id)


@router.put("/runs/{id}/keep-running", response=schemas.Run)
async def set_keep_running(request: HttpRequest, id: str, body: KeepRunning) -> schemas.Run:
    """Whether a live run goes on once no page is showing it."""
    run = await db.read(Run.objects.joined_by(caller(request)).find, id)
    await db.write(editing.set_keep_running, caller(request), run.pk, body.keep_running)
    return await read_run(caller(request), id)


@router.post("/runs/{id}/retry", response=ACCEPTED)
async def retry_run(
    request: HttpRequest, id: str, body: schemas.ModelOptions = AS_THE_CHAT_HAS
) -> schemas.Accepted:
    """Asks a failed run's question again, from the start."""
    return await _begin(request, Retry(caller(request), id, pick=body.pick))


@router.post("/runs/{id}/discard", response=schemas.Run)
async def discard_answer(request: HttpRequest, id: str) -> schemas.Run:
    """Removes what a stopped run had written."""
    await db.write(editing.discard_answer, caller(request), id)
    return await read_run(caller(request), id)


@router.post("/runs/{id}/regenerate", response=ACCEPTED)
async def regenerate_answer(
    request: HttpRequest, id: str, body: schemas.ModelOptions = AS_THE_CHAT_HAS
) -> schemas.Accepted:
    """Asks this run's question again, as a new version of its turn."""
    return await _begin(request, branching.Revise(caller(request), id, pick=body.pick))


@router.post("/runs/{id}/edit", response=ACCEPTED)
async def edit_question(request: HttpRequest, id: str, body: schemas.Edit) -> schemas.Accepted:
    """Asks another question in place of this run's, as a new version of its turn."""
    edit = branching.Revise(
        caller(request), id, body.text, attachments=body.attachments, pick=body.pick
    )
    return await _begin(request, edit)


@router.post("/runs/{id}/select", response=schemas.Conversation)
async def select_version(request: HttpRequest, id: str) -> StreamingHttpResponse:
    """Makes this run's version of its turn the one that is shown and prompted."""
    conversation_id = await controls.select_version(caller(request), id)
    return await read_conversation(caller(request), conversation_id)


async def _begin(request: HttpRequest, start: Start) -> schemas.Accepted:
    start = replace(start, token=token_of(request))
    return schemas.Accepted(run_id=(await current_runner().submit(start)).pk)
