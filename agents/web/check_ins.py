"""The card above the composer, which shows a live run's sender all its open check-ins."""

from dataclasses import dataclass
from uuid import UUID

from django.contrib.auth.models import User

from agents.models import Conversation, Run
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
    """Finds the user's card, with no query if the chat's last turn is among those given."""
    run: Run | None
    if turns and chat.leaf_id in {each.pk for each in (turns[-1].question, *turns[-1].answers)}:
        run = turns[-1].run
    else:
        run = chat.runs.at_work().filter(check_ins__isnull=False).first()
    if not run or run.user_id != user.pk:
        return None
    asked = open_in(run)
    return Card(run.pk, asked) if asked else None
