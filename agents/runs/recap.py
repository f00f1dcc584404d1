"""What a person needs to know of a stopped turn, over all the runs that worked on it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from uuid import UUID

from django.db.models import Q

from agents.models import Run, Step
from agents.runs.hang_ups import keeps_billing
from agents.runs.receipts import Line, Receipt, lines_of, receipt_of


def has_lasting_effects(step: Step) -> bool:
    """Whether the call may have done something besides changing the chat's files."""
    if step.is_clients:  # Nothing tells what a client's tool does.
        return step.state in {Step.State.DONE, Step.State.HANDED}
    return step.may_have_had_effects and not step.is_undoable


@dataclass(frozen=True)
class Recap:
    receipt: Receipt
    # The turn's runs in their order, ending with the one that was stopped.
    runs: list[Run]

    @cached_property
    def lines(self) -> list[Line]:
        """The turn's steps, without any offer to repeat a call that was not approved."""
        lines: list[Line] = []
        had_effects: set[int] = set()
        for run in self.runs:
            offered_again = had_effects if run.continues_id else set()
            lines += (
                line
                for line in lines_of(run)
                if line.step.position not in offered_again
                or line.step.decision == Step.Decision.APPROVED
            )
            had_effects = {step.position for step in run.steps.all() if step.may_have_had_effects}
        return lines

    @property
    def stopped(self) -> list[Step]:
        """The tools and nested agents that this stop ended, begun or not."""
        own = (step for step in self._steps if step.run_id == self.runs[-1].pk)
        return [step for step in own if step.is_tool and step.state == Step.State.STOPPED]

    @property
    def done(self) -> list[Step]:
        return [step for step in self._with_effects if step.state == Step.State.DONE]

    @property
    def partly_done(self) -> list[Step]:
        """The calls with effects that failed, or were cut off, after they had begun."""
        certain = {Step.State.DONE, Step.State.UNCONFIRMED}
        return [step for step in self._with_effects if step.state not in certain]

    @property
    def maybe_running(self) -> dict[str, list[Step]]:
        """The calls whose end could not be confirmed, by the reason for that."""
        doubts = defaultdict(list)
        for step in self._steps:
            if step.is_tool and not step.delegate_id and step.state == Step.State.UNCONFIRMED:
                doubts[step.note].append(step)
        return dict(doubts)

    @property
    def changed_nothing(self) -> bool:
        """Whether it called tools, and none of them changed a file or can have had an effect."""
        has_tools = any(step.is_tool and not step.delegate_id for step in self._steps)
        has_changes = any(run.file_changes for run in self.runs)
        return has_tools and not (has_changes or self._with_effects)

    @property
    def cut_off_a_write(self) -> bool:
        """Whether this stop ended a call that was changing files, which is all or nothing."""
        return any(step.acted and step.is_undoable and not step.read_only for step in self.stopped)

    @property
    def may_cost_more(self) -> bool:
        """Whether any of the turn's calls was cut off at a server that is known to go on."""
        return any(keeps_billing(step) for step in self._steps if step.was_interrupted)

    @property
    def prompt_tokens(self) -> int:
        return sum(run.prompt_tokens for run in self.runs)

    @property
    def completion_tokens(self) -> int:
        return sum(run.completion_tokens for run in self.runs)

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens

    @property
    def is_estimate(self) -> bool:
        return not all(run.usage_is_reported for run in self.runs if run.model_calls)

    @property
    def cost(self) -> Decimal | None:
        costs = [run.cost for run in self.runs if run.model_calls]
        return sum(filter(None, costs), Decimal()) if costs and None not in costs else None

    @property
    def _steps(self) -> list[Step]:
        return [line.step for line in self.lines]

    @property
    def _with_effects(self) -> list[Step]:
        return [step for step in self._steps if has_lasting_effects(step)]


def recaps_of(runs: Iterable[Run]) -> dict[UUID, Recap]:
    """Recaps those of the runs that were stopped, in a number of queries that does not grow."""
    receipts = {run: receipt for run in runs if (receipt := receipt_of(run))}
    of_turns = Q(question__in=[run.question_id for run in receipts])
    of_turns |= Q(
        loop_id__in=[run.loop_id for run in receipts if run.is_automatic_step],
        conversation__in={run.conversation_id for run in receipts},
    )
    earlier = Run.objects.filter(of_turns).exclude(pk__in=[run.pk for run in receipts])
    found = list(earlier.order_by("created_at").with_details().prefetch_related("changes"))
    return {
        run.pk: Recap(receipt, [*(each for each in found if _led_to(each, run)), run])
        for run, receipt in receipts.items()
    }


def _led_to(earlier: Run, run: Run) -> bool:
    """A client's loop is one turn, although each of its steps has a question of its own."""
    if earlier.question_id == run.question_id:
        return True
    is_of_loop = run.is_automatic_step and earlier.loop_id == run.loop_id
    return is_of_loop and earlier.created_at < run.created_at
