from collections.abc import Iterable
from decimal import Decimal
from typing import Any, NamedTuple, Self
from uuid import UUID

from django.conf import settings
from django.contrib.auth.models import User
from django.db import connection, models
from django.utils import timezone

from agents.models.agent import Agent
from agents.models.base import FindingQuerySet, UUIDModel
from agents.models.choice import ModelChoice
from agents.models.client_prompt import ClientPrompt
from agents.models.conversation import Conversation, Message, shared_with
from agents.models.membership import Member
from agents.models.step import Step as Step
from agents.models.step import StepQuerySet as StepQuerySet
from agents.models.stop import Stop as Stop
from agents.models.worded import WordedModel
from agents.models.workspace import FileChange

AT_WORK_STATES = ("queued", "running")
LIVE_STATES = (*AT_WORK_STATES, "stopping")
# These stand in a run's `worker`: the first if it was imported, the second while it has none.
IMPORT_WORKER = UUID(int=0)
NOBODY = UUID(int=1)


def delete_or_leave_to_owner(collector: Any, field: Any, runs: Any, using: str) -> None:
    """A deleted person's turns in somebody else's conversation stay, or its thread would break."""
    goes_too = models.Q(conversation__owner=models.F("user")) | models.Q(state="held")
    models.CASCADE(collector, field, runs.filter(goes_too), using)
    owner = Conversation.objects.filter(pk=models.OuterRef("conversation")).values("owner")
    collector.add_field_update(field, models.Subquery(owner), runs.exclude(goes_too))


class UsedSource(NamedTuple):
    title: str
    url: str
    # Those that the answer drew on, as they were read. A tool need not give any.
    passages: list[str]


class RunQuerySet(FindingQuerySet["Run"]):
    def live(self) -> Self:
        return self.filter(state__in=LIVE_STATES)

    def at_work(self) -> Self:
        """Selects the runs that are live, and have not been stopped."""
        return self.filter(state__in=AT_WORK_STATES)

    def unowned(self) -> Self:
        """Selects the live runs that have no worker, and so no task."""
        return self.live().filter(worker=NOBODY)

    def parked(self) -> Self:
        """Selects the runs that gave up their worker to wait for approvals."""
        return self.filter(state="running", worker=NOBODY)

    def held_in(self, conversation_id: UUID) -> Self:
        return self.filter(conversation=conversation_id, state="held").order_by("created_at")

    def undeleted(self) -> Self:
        return self.filter(conversation__deleted_at=None)

    def joined_by(self, user: User) -> Self:
        return self._owned_or_in(user, shared_with(user, Member.Role.TAKE_PART))

    def visible_to(self, user: User) -> Self:
        return self.undeleted() if user.is_staff else self._owned_or_in(user, shared_with(user))

    def stoppable_by(self, user: User) -> Self:
        return self.undeleted() if user.is_staff else self.joined_by(user)

    def _owned_or_in(self, user: User, shared: "models.QuerySet[Conversation, Any]") -> Self:
        is_theirs = models.Q(conversation__owner=user) | models.Q(conversation__in=shared)
        return self.undeleted().filter(is_theirs)

    def involving(self, *agents: Agent | str) -> Self:
        """Selects the agents' own runs, and those in which one is now working as a delegate."""
        nested = Step.objects.under_way().filter(run=models.OuterRef("pk"), delegate__in=agents)
        return self.filter(models.Q(agent__in=agents) | models.Exists(nested))

    def with_details(self) -> Self:
        steps = models.Prefetch("steps", Step.objects.select_related("agent", "delegate"))
        return self.select_related("agent", "stop__by").prefetch_related(steps, "steps__provider")


class Run(UUIDModel, WordedModel, ModelChoice):
    """All the work done to answer one question.

    held -> queued -> running -> done
    queued | running -> stopping -> stopped
    queued | running -> failed
    stopping -> done, if only the title was left
    """

    class State(models.TextChoices):
        HELD = "held"
        QUEUED = "queued"
        RUNNING = "running"
        STOPPING = "stopping"
        STOPPED = "stopped"
        DONE = "done"
        FAILED = "failed"

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="runs")
    question = models.ForeignKey(Message, models.CASCADE, related_name="+")
    agent = models.ForeignKey(Agent, models.PROTECT)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, delete_or_leave_to_owner)
    # The token that started it, whose limits hold. A worker of an earlier release deletes a token
    # without looking here, so there is no constraint.
    token = models.ForeignKey(
        "Token", models.SET_NULL, null=True, editable=False, db_constraint=False, related_name="+"
    )
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    client_id = models.CharField(max_length=200, blank=True)
    worker = models.UUIDField(help_text="The process that owns the run's task.")
    # The conversation's version when this run last changed.
    version = models.PositiveIntegerField(default=0)
    # This names the run that it continues. It is no foreign key, since the two are deleted
    # together, and Django would walk a chain of them one by one.
    continues_id = models.UUIDField(null=True)
    # Whether another run takes over by itself after a shutdown or a lost worker.
    is_resumable = models.BooleanField(default=False, db_default=False)
    # Whether it took over by itself from the run that it continues.
    is_resumption = models.BooleanField(default=False, db_default=False)
    # The run that took over from this one by itself. A person's Continue is not named here.
    resumed_by_id = models.UUIDField(null=True)
    # How many workers its turn has lost since a person last set it going.
    workers_lost = models.PositiveSmallIntegerField(default=0, db_default=0)
    # While it has no worker, when one is to claim it.
    due_at = models.DateTimeField(null=True)
    # The run whose finishing gave this one its turn.
    released_by = models.UUIDField(null=True)
    # Who had this version of its turn answered again, in order: see Rerun. Null for a plain send.
    reruns = models.JSONField(null=True, blank=True)
    wraps_up = models.BooleanField(default=False)
    # What people have told it that no model call has read yet, each a Note.
    unread_notes = models.JSONField(default=list, db_default=[], blank=True, editable=False)
    # What its sender was asked near a limit, and answered: see runs/check_ins.py. Null for none.
    check_ins = models.JSONField(null=True, editable=False)
    # What counts against its limits, and its steps do not tell: see runs/tally.py.
    tally = models.JSONField(null=True, editable=False)
    # Set once the answer is whole, if the run stays live for the chat's title. It will end as done.
    is_answered = models.BooleanField(default=False, db_default=False)
    # Set on a held run when its chat changes to another version. Only a person then sends it.
    is_set_aside = models.BooleanField(default=False, db_default=False)
    # While this is set, its changes count in no workspace.
    is_undone = models.BooleanField(default=False, db_default=False)
    # From a client of /v1, for the calls of the run's own agent. Null for any other run.
    sampling = models.JSONField(null=True)
    # For a client of /v1, the run that has the person's question. Each automatic step of the
    # client's loop names that same run. Null for any other run.
    loop_id = models.UUIDField(null=True, editable=False)
    # The digest of all the messages that the client sent, by which a retry is known.
    request_digest = models.CharField(max_length=64, default="", db_default="", editable=False)
    # Set if the client has tools, a schema or a named loop, so half an answer would mislead it.
    needs_whole_answer = models.BooleanField(default=False, db_default=False, editable=False)
    # Once it has ended, whether its client is to go on, as it does after being handed calls.
    awaits_client = models.BooleanField(default=False, db_default=False, editable=False)
    stop_if_abandoned = models.BooleanField(default=False)
    watched_at = models.DateTimeField(default=timezone.now)
    error_code = models.CharField(max_length=50, blank=True)
    error_message = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)

    objects = RunQuerySet.as_manager()

    # Set by a caller that already has the run's steps, which are then not read.
    steps_in_hand: list[Step] | None = None
    # Set by a send whose question is its chat's first and has no files, so no history is read.
    is_plain_opening = False
    # Set by the claim of a parked run, whose job goes on from the stored steps.
    was_parked = False
    # Set by the request of a client of /v1. Such a run is never parked or resumed.
    client_prompt: ClientPrompt | None = None

    class Meta:
        indexes = [
            models.Index(
                fields=["loop_id", "created_at"],
                condition=models.Q(loop_id__isnull=False),
                name="runs_of_loop",
            ),
            models.Index(
                fields=["ended_at"], condition=models.Q(needs_whole_answer=True), name="loop_ends"
            ),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["conversation"],
                condition=models.Q(state__in=LIVE_STATES),
                name="one_live_run_per_conversation",
            ),
            models.UniqueConstraint(
                fields=["conversation", "client_id"],
                condition=~models.Q(client_id=""),
                name="one_run_per_client_id",
            ),
            models.CheckConstraint(
                condition=models.Q(state__in=("held", *LIVE_STATES), ended_at__isnull=True)
                | models.Q(state__in=("stopped", "done", "failed"), ended_at__isnull=False),
                name="run_has_end_time_when_final",
            ),
        ]

    def __str__(self) -> str:
        return f"Run {str(self.pk)[:8]}"

    @property
    def all_steps(self) -> Iterable[Step]:
        return self.steps.all() if self.steps_in_hand is None else self.steps_in_hand

    @property
    def is_live(self) -> bool:
        return self.state in LIVE_STATES

    @property
    def is_from_client(self) -> bool:
        """Says whether it came by /v1. Of its marks, only this one is on runs of every release."""
        return self.sampling is not None

    @property
    def is_automatic_step(self) -> bool:
        """Says whether its client sent it by itself, to go on with a person's earlier question."""
        return self.loop_id not in {None, self.pk}

    @property
    def has_handed_calls(self) -> bool:
        return self.awaits_client and any(step.is_clients for step in self.all_steps)

    @property
    def is_parked(self) -> bool:
        return self.state == self.State.RUNNING and self.worker == NOBODY

    @property
    def has_stored_steps(self) -> bool:
        """Says whether its job begins with steps: an earlier run's, or its own before it parked."""
        return bool(self.continues_id) or self.was_parked

    @property
    def is_unfinished(self) -> bool:
        return self.state in {self.State.STOPPED, self.State.FAILED} or self.was_cut_short

    @property
    def has_used_tools(self) -> bool:
        return any(step.is_tool for step in self.all_steps)

    @property
    def file_changes(self) -> list[FileChange]:
        return list(self.changes.all()) if self.has_used_tools else []

    @property
    def model_calls(self) -> list[Step]:
        """The model calls that this run sent itself, and did not inherit."""
        calls = (step for step in self.all_steps if not (step.is_tool or step.is_inherited))
        return [call for call in calls if call.tokens or call.state == Step.State.DONE]

    @property
    def place(self) -> int | None:
        """Its place in a provider's queue, while it can do nothing but wait there."""
        at_work = [s for s in self.all_steps if not s.ended_at and not s.delegate_id]
        places = [step.place for step in at_work if step.place]
        return min(places) if places and len(places) == len(at_work) else None

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens

    @property
    def prompt_tokens(self) -> int:
        return sum(step.prompt_tokens for step in self.all_steps)

    @property
    def completion_tokens(self) -> int:
        return sum(step.completion_tokens for step in self.all_steps)

    @property
    def cached_tokens(self) -> int:
        return sum(step.cached_tokens for step in self.all_steps)

    @property
    def reasoning_tokens(self) -> int:
        return sum(step.reasoning_tokens for step in self.all_steps)

    @property
    def usage_is_reported(self) -> bool:
        calls = self.model_calls
        return bool(calls) and all(call.usage_is_reported for call in calls)

    @property
    def cost(self) -> Decimal | None:
        """The run's cost, or None unless every call has a price: part of a sum would mislead."""
        costs = [call.cost for call in self.model_calls]
        known = [cost for cost in costs if cost is not None]
        return sum(known, Decimal()).normalize() if costs and known == costs else None

    @property
    def was_cut_short(self) -> bool:
        own = [step for step in self.all_steps if step.writes_message]
        return self.state == self.State.DONE and bool(own) and own[-1].was_cut_short

    @property
    def drawn_on(self) -> list[UsedSource]:
        """The sources of its answer, each once. An answer that was not completed claims none."""
        steps = self.all_steps if self.state == self.State.DONE else ()
        used: dict[str, UsedSource] = {}
        for source in (source for step in steps for source in step.sources):
            title, url, passage = source["title"], source["url"], source.get("passage")
            if source.get("is_used") or not passage:
                passages = used.setdefault(url or title, UsedSource(title, url, [])).passages
                if passage and passage not in passages:
                    passages.append(passage)
        return list(used.values())

    @property
    def sources(self) -> list[dict[str, str]]:
        return [{"title": source.title, "url": source.url} for source in self.drawn_on]


def lock_runs(ids: Iterable[UUID]) -> None:
    """Locks these runs' chats, so that nothing else changes the runs until the commit."""
    if connection.features.has_select_for_update:
        chats = Run.objects.filter(pk__in=ids).values("conversation")
        Conversation.objects.filter(pk__in=chats).lock()
