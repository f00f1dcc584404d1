"""What a chat's page shows of a client's loop."""

from typing import Any

from django.utils.translation import gettext as _

from agents.models import Block, Conversation, Run, Step
from agents.runs.loop_watch import loop_in
from agents.runs.turns import Turn


def loop_context(shown: Conversation, turns: list[Turn]) -> dict[str, Any]:
    """Every change to a loop is a change to one of its runs, so other turns cost no query."""
    if not (run_ids := [turn.run.pk for turn in turns if turn.run.loop_id]):
        return {}
    blocks = {block.run_id: block for block in Block.objects.filter(run__in=run_ids)}
    for turn in turns:
        turn.block = blocks.get(turn.run.pk)
    return {"has_loops": True, "loop": loop_in(shown)}


def program_name(run: Run) -> str:
    """A program goes by the name of its token."""
    return str(run.token) if run.token else _("A program")


def unanswered_calls(run: Run) -> list[Step]:
    return [step for step in run.all_steps if step.state == Step.State.HANDED]
