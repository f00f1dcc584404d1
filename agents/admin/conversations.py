from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.template.loader import render_to_string

from agents.admin.access import RecordOpenToStaff
from agents.admin.stop_action import stop_and_report
from agents.models import Conversation, Run
from agents.runs.details import add_agents
from agents.runs.turns import turns_of


@admin.register(Conversation)
class ConversationAdmin(RecordOpenToStaff, admin.ModelAdmin[Conversation]):
    list_display = ["__str__", "owner", "agent", "updated_at"]
    list_filter = ["agent", "updated_at"]
    list_select_related = ["owner", "agent"]
    search_fields = ["title", "owner__username", "messages__text"]
    fields = ["title", "owner", "agent", "created_at", "transcript"]
    actions = ["stop"]

    class Media:
        css = {"all": ["css/admin.css"]}

    @admin.display
    def transcript(self, conversation: Conversation) -> str:
        turns = turns_of(conversation)
        add_agents([turn.run for turn in turns])
        context = {"conversation": conversation, "turns": turns}
        return render_to_string("admin/transcript.html", context)

    @admin.action(description="Stop the live runs of the selected conversations")
    def stop(self, request: HttpRequest, conversations: QuerySet[Conversation]) -> None:
        stop_and_report(self, request, Run.objects.filter(conversation__in=conversations))
