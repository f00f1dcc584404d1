"""The answers to a run that checks in near a limit. The third is the usual stop."""

from django.http import HttpRequest
from ninja import Router

from agents import db
from agents.api import schemas
from agents.api.auth import caller
from agents.api.events import read_run
from agents.runs.check_ins import CheckInOutcome, answer

router = Router(tags=["runs"], by_alias=True)


@router.post("/runs/{id}/check-ins/{checkInId}/go-on", url_name="go_on", response=schemas.Run)
async def go_on_past_check_in(request: HttpRequest, id: str, checkInId: str) -> schemas.Run:
    """Raises its limit, and those of older open check-ins. Only for the run's own user."""
    await db.write(answer, caller(request), id, checkInId, CheckInOutcome.WENT_ON)
    return await read_run(caller(request), id)


@router.post(
    "/runs/{id}/check-ins/{checkInId}/wrap-up", url_name="wrap_up_check_in", response=schemas.Run
)
async def wrap_up_at_check_in(request: HttpRequest, id: str, checkInId: str) -> schemas.Run:
    """Wraps up, with room for the last answer if the limit can be raised."""
    await db.write(answer, caller(request), id, checkInId, CheckInOutcome.WRAPPED_UP)
    return await read_run(caller(request), id)
