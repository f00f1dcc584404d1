from typing import Any
from uuid import UUID

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.html import format_html

from agents.admin.access import RecordOpenToStaff, never
from agents.admin.agents import TeamAgentFilter
from agents.admin.auditing import staff_of
from agents.admin.stop_action import stop_and_report
from agents.chats.staff_access import note_read
from agents.models import Message, Run, Step, Stop
from agents.models.metering import TOKEN_FIELDS
from agents.models.run import NOBODY, RunQuerySet
from agents.runs.pieces import add_saved_text
from agents.runs.receipts import receipt_of
from agents.runs.turns import Turn


class StepInline(RecordOpenToStaff, admin.TabularInline[Step, Run]):
    model = Step
    can_delete = False
    readonly_fields = ["started_at"]
    fields = [
        *("agent", "state", "arguments", "result", "started_at", "ended_at"),
        *(*TOKEN_FIELDS, "usage_is_reported"),
    ]


class StopInline(RecordOpenToStaff, admin.TabularInline[Stop, Run]):
    model = Stop
    can_delete = False
    fields = ["by", "reason", "partial", "requested_at", "settled_at"]


@admin.register(Run)
class RunAdmin(RecordOpenToStaff, admin.ModelAdmin[Run]):
    list_display = ["__str__", "state", "stop__reason", "course", "agent", "user", "created_at"]
    list_filter = ["state", "stop__reason", ("agent", TeamAgentFilter), "created_at"]
    list_select_related = ["agent", "user", "stop"]
    search_fields = ["id", "user__username", "conversation__title", "error_code"]
    ordering = ["-created_at"]
    fields = [
        *("id", "conversation", "agent", "user", "state", "course"),
        *("error_code", "error_message", "created_at", "ended_at", "transcript", "receipt"),
    ]
    inlines = [StopInline, StepInline]
    actions = ["stop"]
    # A run goes only with its chat or user: alone, it would leave a hole in the thread.
    has_delete_permission = never

    class Media:
        css = {"all": ["css/prose.css", "css/admin.css"]}

    def get_queryset(self, request: HttpRequest) -> QuerySet[Run]:
        return super().get_queryset(request).filter(conversation__deleted_at=None)

    def render_change_form(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        note_read(staff_of(request), kwargs["obj"].conversation_id)
        return super().render_change_form(request, *args, **kwargs)

    @admin.display(description="Note")
    def course(self, run: Run) -> str:
        """Says what a run's state does not: that it has no worker, or is part of an answer."""
        if run.resumed_by_id:
            return format_html("Handed over to {}", _link_to(run.resumed_by_id))
        if run.is_live and run.worker == NOBODY:
            return "Parked, with no worker" if run.is_parked else "Waiting for a worker"
        if run.is_resumption and run.continues_id:
            return format_html("Took over from {}", _link_to(run.continues_id))
        return "-"

    @admin.display
    def transcript(self, run: Run) -> str:
        """Shows the run's turn, which may be on a version that the chat does not show."""
        turn = Turn(run.question, run, list(run.messages.filter(role=Message.Role.ASSISTANT)))
        add_saved_text(run.steps.all(), turn.answers)
        context = {"conversation": run.conversation, "turns": [turn], "is_one_run": True}
        return render_to_string("admin/transcript.html", context)

    @admin.display
    def receipt(self, run: Run) -> str:
        if not (receipt := receipt_of(run)):
            return "-"
        context = {"receipt": receipt, "lines": receipt.lines}
        return render_to_string("chat/receipt_table.html", context)

    @admin.action(description="Stop the selected runs")
    def stop(self, request: HttpRequest, runs: RunQuerySet) -> None:
        stop_and_report(self, request, runs)


def _link_to(run_id: UUID) -> str:
    address = reverse("admin:agents_run_change", args=[run_id])
    return format_html('<a href="{}">{}</a>', address, Run(pk=run_id))
