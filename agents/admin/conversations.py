from typing import Any

from django.contrib import admin
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

from agents.admin.access import MAX_SEARCH_LENGTH, RecordOpenToStaff
from agents.admin.agents import TeamAgentFilter
from agents.admin.auditing import GradualDeletion, staff_of
from agents.admin.stop_action import stop_and_report
from agents.chats.deleting import hide_chats
from agents.chats.staff_access import note_deletion, note_read, note_search
from agents.models import Conversation, Message, Run
from agents.runs.branching import add_versions
from agents.runs.details import add_agents
from agents.runs.turns import turns_of

TURNS_SHOWN = 100


@admin.register(Conversation)
class ConversationAdmin(RecordOpenToStaff, GradualDeletion):
    list_display = ["__str__", "owner", "agent", "updated_at"]
    list_filter = [("agent", TeamAgentFilter), "updated_at"]
    list_select_related = ["owner", "agent"]
    search_fields = ["title", "owner__username", "messages__text"]
    fields = ["title", "owner", "agent", "created_at", "transcript"]
    actions = ["stop"]
    what_goes_with = "“{}”, with all of its messages, runs and files"

    class Media:
        css = {"all": ["css/prose.css", "css/admin.css"]}

    def get_queryset(self, request: HttpRequest) -> QuerySet[Conversation]:
        return super().get_queryset(request).filter(deleted_at=None)

    def render_change_form(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        note_read(staff_of(request), kwargs["obj"].pk)
        return super().render_change_form(request, *args, **kwargs)

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> Any:
        if words := search_term.strip()[:MAX_SEARCH_LENGTH]:
            note_search(staff_of(request), words)
        return super().get_search_results(request, queryset, search_term)

    def hide(self, staff: User, rows: QuerySet[Conversation]) -> None:
        note_deletion(staff, rows)
        hide_chats(rows, staff)

    @admin.display
    def transcript(self, conversation: Conversation) -> str:
        turns = turns_of(conversation, last=TURNS_SHOWN)
        add_agents([turn.run for turn in turns])
        add_versions(conversation, turns)
        elsewhere = conversation.messages.filter(role=Message.Role.USER).count() - len(turns)
        context = {"conversation": conversation, "turns": turns, "elsewhere": elsewhere}
        return render_to_string("admin/transcript.html", context)

    @admin.action(description="Stop the live runs of the selected conversations")
    def stop(self, request: HttpRequest, conversations: QuerySet[Conversation]) -> None:
        stop_and_report(self, request, Run.objects.filter(conversation__in=conversations))
