"""A new run that takes over an unfinished turn, with a copy of each step so far."""

from dataclasses import dataclass
from uuid import UUID, uuid4

from django.db import connection, transaction

from agents.errors import Refusal
from agents.models import Run, Step
from agents.models.base import for_sql
from agents.models.metering import TOKEN_FIELDS
from agents.models.rerun import Rerun
from agents.runs import admission
from agents.runs.admission import Start
from agents.runs.holding import Release
from agents.runs.resuming import locked_latest
from agents.runs.tally import carry_over
from agents.wording import Wording

# The database copies the steps. Through models, 1,000 would hold up Stop's record for 0.8 s.
_COPY_STEP = "INSERT INTO agents_step ({}) SELECT {} FROM agents_step WHERE id = %s"
_MOVE_MESSAGE = "UPDATE agents_message SET run_id = %s, step_id = %s WHERE step_id = %s"
_OWN_COLUMNS = {
    **dict.fromkeys(["run_id", "id", "parent_id"], "%s"),
    "is_inherited": "TRUE",
    **dict.fromkeys(TOKEN_FIELDS, "0"),
    "cost": "NULL",
}


@dataclass(frozen=True)
class Continue(Start):
    """The earlier run keeps its steps, usage and receipt. Its messages pass to the new one."""

    run_id: object
    stop_if_abandoned: bool = False
    wraps_up: bool = False

    @transaction.atomic
    def accept(self, worker: UUID) -> Run:
        earlier = locked_latest(self.user, self.run_id)
        if earlier.state == Run.State.HELD and not self.wraps_up:
            release = Release(
                self.user,
                earlier.pk,
                self.stop_if_abandoned,
                token=self.token,
                pick=self.pick,
                resumable=self.resumable,
            )
            return release.accept(worker)
        admission.refuse_if_busy(earlier.conversation)
        if not (earlier.is_unfinished and admission.is_last_on_thread(earlier)):
            message = Wording(
                "Only the last answer can be continued, and only if it is unfinished."
            )
            raise Refusal(409, "not_continuable", message)
        rerun = Rerun.WRAPPED_UP if self.wraps_up else Rerun.CONTINUED
        run = Run(
            user=self.user,
            token=self.token,
            worker=worker,
            stop_if_abandoned=self.stop_if_abandoned,
            wraps_up=self.wraps_up or earlier.wraps_up,
            continues_id=earlier.pk,
            is_resumable=self.resumable or earlier.is_resumable,
            reruns=rerun.by(self.user.username, after=earlier.reruns),
        )
        admission.enter(run, earlier.question, self.pick, leaf=earlier.conversation.leaf)
        inherit(earlier, run)
        return run


def inherit(earlier: Run, run: Run) -> None:
    if run.is_resumption:
        carry_over(earlier, run)
    if earlier.unread_notes:
        run.unread_notes = earlier.unread_notes
        run.save(update_fields=["unread_notes"])
    parents = dict(earlier.steps.values_list("pk", "parent"))
    copy_ids = {pk: uuid4() for pk in parents}
    rows = [
        [for_sql(each) for each in (run.pk, copy_ids[pk], parent and copy_ids[parent], pk)]
        for pk, parent in parents.items()
    ]
    kept = {f.column: f'"{f.column}"' for f in Step._meta.fields if f.column not in _OWN_COLUMNS}
    columns = _OWN_COLUMNS | kept
    names = ", ".join(f'"{name}"' for name in columns)
    with connection.cursor() as cursor:
        cursor.executemany(_COPY_STEP.format(names, ", ".join(columns.values())), rows)
        cursor.executemany(_MOVE_MESSAGE, [(new, copy, pk) for new, copy, _, pk in rows])
    interrupted = run.steps.filter(state__in=[Step.State.STOPPED, Step.State.UNCONFIRMED])
    if run.is_resumption:  # An approval of a call that never began still stands.
        interrupted = interrupted.filter(acted=True)
    interrupted.filter(decision=Step.Decision.APPROVED).update(decision="")
