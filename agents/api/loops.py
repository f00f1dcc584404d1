"""The loops of /v1's clients. One is stopped as any run is, by its id."""

from datetime import datetime
from typing import Self
from uuid import UUID

from django.http import HttpRequest
from ninja import Router
from pydantic import Field

from agents import db
from agents.api.auth import caller
from agents.api.schemas import Schema
from agents.models import Run
from agents.runs import blocks
from agents.runs.loop_watch import ClientLoop, LoopState, current_loops

router = Router(tags=["loops"], by_alias=True)


class Block(Schema):
    by: str = Field(description="A username.")
    is_by_staff: bool = Field(description="Whether only staff can lift it.")
    created_at: datetime


class Loop(Schema):
    id: UUID = Field(description="The id of its first run.")
    run_id: UUID = Field(description="Its latest run.")
    conversation_id: UUID
    user: str = Field(description="A username.")
    token_id: UUID | None
    token_name: str | None
    state: LoopState
    block: Block | None
    tools: list[str] = Field(description="The calls whose results the client has yet to send.")
    requests: int
    tokens: int
    cost: str | None = Field(description="A decimal. Null if a model has no price.")

    @classmethod
    def of(cls, loop: ClientLoop) -> Self:
        run, totals = loop.run, loop.totals
        return cls(
            id=loop.id,
            run_id=run.pk,
            conversation_id=run.conversation_id,
            user=run.user.username,
            token_id=run.token_id,
            token_name=str(run.token) if run.token else None,
            state=loop.state,
            block=Block.model_validate(loop.block) if loop.block else None,
            tools=[call.name for call in loop.handed],
            requests=totals.requests,
            tokens=totals.tokens,
            cost=None if totals.cost is None else f"{totals.cost.normalize():f}",
        )


class Loops(Schema):
    loops: list[Loop]


class Lifted(Schema):
    ok: bool = True
    lifted: bool = Field(description="Whether it was this request that lifted the block.")


@router.get("/loops", response=Loops)
async def list_loops(request: HttpRequest) -> Loops:
    """The caller's own that are in a call, between calls or blocked. The console has them all."""
    user = caller(request)
    loops = await db.read_for(user.username, current_loops, Run.objects.filter(user=user))
    return Loops(loops=[Loop.of(loop) for loop in loops])


@router.post("/loops/{id}/lift", url_name="lift", response=Lifted)
async def lift_block(request: HttpRequest, id: str) -> Lifted:
    """The client's next step is served again. Only staff can lift a block that staff have set."""
    return Lifted(lifted=await db.write(blocks.lift, caller(request), id))
