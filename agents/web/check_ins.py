"""The card above the composer, which shows a live run's sender all its open check-ins."""

from dataclasses import dataclass
from uuid import UUID

from django.contrib.auth.models import User

from agents.models import Conversation
from agents.runs.check_ins import CheckIn, open_in
from agents.runs.turns import Turn


@dataclass(frozen=True)
class Card:
    """An answer covers the older check-ins too, so each button names the latest that it can."""

    run_id: UUID
    open: list[CheckIn]

    @property
    def latest(self) -> CheckIn:
        return self.open[-1]

    @property
    def latest_to_pass(self) -> CheckIn | None:
        return next((each for each in reversed(self.open) if each.can_go_on), None)


def card_for(user: User, chat: Conversation, turns: list[Turn]) -> Card | None:
    """It makes no query if the chat's last turn is among those given."""
    in_hand = (
        t.run for t in turns[-1:] if chat.leaf_id in {m.pk for m in (t.question, *t.answers)}
    )
    run = next(in_hand, None) or chat.runs.at_work().filter(check_ins__isnull=False).first()
    if not run or run.user_id != user.pk:
        return None
    asked = open_in(run)
    return Card(run.pk, asked) if asked else None
