from typing import Self

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from agents.models.agent import Agent
from agents.models.base import FindingQuerySet, UUIDModel
from agents.models.metering import MeteredModel
from agents.models.provider import Provider
from agents.models.worded import WordedModel


class StepQuerySet(FindingQuerySet["Step"]):
    def under_way(self) -> Self:
        """Selects the open steps, and those that a resumption will take up when it begins."""
        will_go_on = models.Q(
            run__is_resumption=True,
            run__state="queued",
            state__in=[Step.State.STOPPED, Step.State.UNCONFIRMED],
        )
        return self.filter(models.Q(ended_at=None) | will_go_on)


class Step(UUIDModel, WordedModel, MeteredModel):
    """One model or tool call, written before it starts."""

    class Kind(models.TextChoices):
        MODEL = "model"
        TOOL = "tool"

    class State(models.TextChoices):
        QUEUED = "queued", _("Queued")
        AWAITING_APPROVAL = "awaiting_approval", _("Awaiting Approval")
        RUNNING = "running", _("Running")
        DONE = "done", _("Done")
        FAILED = "failed", _("Failed")
        STOPPED = "stopped", _("Stopped")
        SKIPPED = "skipped", _("Skipped")
        UNCONFIRMED = "unconfirmed", _("Unconfirmed")
        # The client has been asked to make the call, and has not sent its result.
        HANDED = "handed", _("Handed to the client")

    class Decision(models.TextChoices):
        APPROVED = "approved"
        DENIED = "denied"
        SKIPPED = "skipped"

    run = models.ForeignKey("Run", models.CASCADE, related_name="steps")
    # The order in which the run made its steps. A tool call follows the model call that asked.
    position = models.PositiveIntegerField(default=0)
    # For a nested agent's step, the `delegate` call that it works under.
    parent = models.ForeignKey("self", models.CASCADE, null=True, related_name="children")
    agent = models.ForeignKey(Agent, models.PROTECT)
    kind = models.CharField(max_length=10, choices=Kind)
    name = models.CharField(max_length=200)
    state = models.CharField(max_length=20, choices=State, default=State.RUNNING)
    # A tool's result, or what a nested agent wrote. The run's own agent writes messages.
    result = models.TextField(blank=True)
    # The note is shown to people, and never sent to the model.
    note = models.TextField(blank=True)
    started_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)
    # A copy of a step of the run that this one continues. It has no usage of its own.
    is_inherited = models.BooleanField(default=False)

    provider = models.ForeignKey(Provider, models.SET_NULL, null=True)
    is_for_title = models.BooleanField(default=False)
    is_for_summary = models.BooleanField(default=False, db_default=False)
    # A finished summary stands for its thread up to the end of this run's turn,
    summarised_run = models.UUIDField(null=True)
    # or else for all before its own turn, and this many of its agent's rounds in that turn.
    summarised_rounds = models.PositiveIntegerField(default=0, db_default=0)
    # Whether its text is known to follow the interrupted text before it to the letter.
    is_seamless = models.BooleanField(default=False)
    finish_reason = models.CharField(max_length=50, blank=True)
    # What the server sent with its tool calls, and may want back with them.
    replay = models.JSONField(default=dict)
    # What people had told its agent that it was the first call to read, each a Note.
    read_notes = models.JSONField(default=list, db_default=[], blank=True, editable=False)
    # Set while it waits in its provider's queue.
    place = models.PositiveIntegerField(null=True)
    # How much of the prompt a slow server has read. See `reading_percent`.
    percent_read = models.PositiveSmallIntegerField(null=True, editable=False)
    # Set while it waits to be tried again.
    retry_at = models.DateTimeField(null=True)
    retry_reason = models.TextField(blank=True)

    # What the tool called itself for people, if anything. It outlives the tool.
    title = models.CharField(max_length=200, blank=True, default="", db_default="")
    # Whether its tool is a client's, which makes the call and sends the result in a later request.
    is_clients = models.BooleanField(default=False, db_default=False)
    call_id = models.CharField(max_length=200, blank=True)
    arguments = models.TextField(blank=True)
    delegate = models.ForeignKey(Agent, models.PROTECT, null=True, related_name="+")
    decision = models.CharField(max_length=10, choices=Decision, blank=True)
    read_only = models.BooleanField(default=False)
    # Whether its tool can change nothing but the workspace, and does that only as it ends `done`.
    is_undoable = models.BooleanField(default=False, db_default=False)
    # Whether the tool was set going. A call that was refused, denied or never reached was not.
    acted = models.BooleanField(default=False)
    # Each has `title` and `url`. One with a `passage` gains `is_used` if the answer drew on that.
    sources = models.JSONField(default=list)
    # The images that the call made, each with `path`, `digest` and `size`.
    images = models.JSONField(default=list, db_default=[])
    # What the tool showed people while it ran. It is never sent to the model.
    output = models.TextField(blank=True, default="", db_default="")
    # What the running tool is asking the run's user, as agents/tools/questions.py describes it.
    question = models.JSONField(null=True, editable=False)
    # That person's latest answer, with the `id` of its question.
    answer = models.JSONField(null=True, editable=False)

    objects = StepQuerySet.as_manager()

    class Meta:
        ordering = ["position"]
        verbose_name = _("step")
        indexes = [
            models.Index(
                fields=["summarised_run"],
                condition=models.Q(summarised_run__isnull=False),
                name="summaries_of_threads",
            )
        ]

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"

    @property
    def is_tool(self) -> bool:
        return self.kind == self.Kind.TOOL

    @property
    def writes_message(self) -> bool:
        is_aside = self.is_for_title or self.is_for_summary
        return self.kind == self.Kind.MODEL and self.parent_id is None and not is_aside

    @property
    def live_text(self) -> str:
        """The text that grows while the step runs, unless it writes a message."""
        return self.output if self.is_tool else self.result

    @live_text.setter
    def live_text(self, text: str) -> None:
        if self.is_tool:
            self.output = text
        else:
            self.result = text

    @property
    def model(self) -> str | None:
        """The name of the model that it called. An import may not have known it."""
        return None if self.is_tool or self.name == "unknown" else self.name

    @property
    def was_cut_short(self) -> bool:
        return self.finish_reason == "length"

    @property
    def was_interrupted(self) -> bool:
        return self.state in {self.State.STOPPED, self.State.UNCONFIRMED}

    @property
    def may_have_had_effects(self) -> bool:
        kept_nothing = self.is_undoable and self.state != self.State.DONE
        return self.acted and not (self.read_only or self.delegate_id or kept_nothing)

    @property
    def outward_state(self) -> tuple[object, ...]:
        """A change in this is one that viewers must be told of."""
        waits = self.retry_at, self.place, self.question_id, self.reading_percent
        return self.state, self.note, *waits, self.is_inherited, self.is_seamless

    @property
    def question_id(self) -> str | None:
        """The id of the question that it is waiting to have answered."""
        return self.question["id"] if self.question and not self.ended_at else None

    @property
    def reading_percent(self) -> int | None:
        """How far its model has got with the prompt, while it is slowly reading that."""
        return None if self.ended_at else self.percent_read

    @property
    def seconds_to_retry(self) -> float:
        return max((self.retry_at - timezone.now()).total_seconds(), 0) if self.retry_at else 0

    @property
    def seconds(self) -> float:
        return ((self.ended_at or timezone.now()) - self.started_at).total_seconds()
