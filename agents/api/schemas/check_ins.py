from datetime import datetime
from decimal import Decimal
from typing import Self
from uuid import UUID

from pydantic import Field

from agents.api.schemas.base import Schema
from agents.runs import check_ins
from agents.runs.limits import Amount


class CheckIn(Schema):
    id: UUID
    topic: str = Field(description="The limit that is near, such as `maxTokens`, or `repeats`.")
    message: str
    agent_id: str | None = Field(description="Whose limit or repeats it is about, if an agent's.")
    amount: str | None = Field(description="The limit as it stands, as a decimal.")
    can_go_on: bool
    raised_to: str | None = Field(description="What going on makes of the limit.")
    waits_until: datetime | None = Field(description="Set if the agent waits for an answer.")

    @classmethod
    def of(cls, asked: check_ins.CheckIn) -> Self:
        limit = asked.limit
        return cls(
            id=asked.id,
            topic=asked.topic,
            message=asked.words,
            agent_id=(limit.agent_id if limit else asked.agent_id) or None,
            amount=_as_text(limit.amount) if limit else None,
            can_go_on=asked.can_go_on,
            raised_to=_as_text(asked.raised_to) if asked.raised_to else None,
            waits_until=asked.waits_until,
        )


def _as_text(amount: Amount) -> str:
    return f"{Decimal(amount).normalize():f}"
