from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse

from agents.admin.access import OpenToStaff
from agents.admin.agent_form import AgentAdminForm
from agents.admin.auditing import staff_of
from agents.admin.stop_action import stop_and_report
from agents.models import Agent, Run
from agents.runs.retiring import set_retired
from agents.runs.unpriced import unpriced_under_limit_of


class TeamAgentFilter(admin.RelatedFieldListFilter):
    """Offers only the team's agents, since members may have thousands."""

    def field_choices(self, field: Any, request: HttpRequest, model_admin: Any) -> Any:
        return list(Agent.objects.of_team().values_list("pk", "name"))

    def has_output(self) -> bool:
        return True  # Django would otherwise ignore an agent that the address names.


@admin.register(Agent)
class AgentAdmin(OpenToStaff, admin.ModelAdmin[Agent]):
    list_display = ["name", "id", "provider", "model", "on_stop", "is_retired"]
    list_filter = ["provider", "on_stop", "is_retired"]
    list_select_related = ["provider"]
    search_fields = ["id", "name", "instructions"]
    form = AgentAdminForm
    exclude = ["starters"]
    filter_horizontal = ["delegates"]
    actions = ["stop", "retire", "restore"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Agent]:
        """Members' agents have a page in the app, which keeps their rules and logs each reading."""
        return Agent.objects.of_team()

    def formfield_for_manytomany(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.name == "delegates":
            kwargs["queryset"] = Agent.objects.of_team()
        return super().formfield_for_manytomany(db_field, request, **kwargs)

    def view_on_site(self, agent: Agent) -> str:
        """Links to the agent's page in the app, which also has its tools and documents."""
        return reverse("edit_agent", args=[agent.pk])

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        for unpriced in unpriced_under_limit_of(form.instance)[:5]:
            self.message_user(request, unpriced.warning, messages.WARNING)

    def get_readonly_fields(self, request: HttpRequest, obj: Agent | None = None) -> list[str]:
        return ["id", "is_retired"] if obj else []

    @admin.action(description="Stop the live runs of the selected agents")
    def stop(self, request: HttpRequest, agents: QuerySet[Agent]) -> None:
        stop_and_report(self, request, Run.objects.involving(*agents))

    @admin.action(description="Retire the selected agents")
    def retire(self, request: HttpRequest, agents: QuerySet[Agent]) -> None:
        names = [set_retired(staff_of(request), agent.pk, True).name for agent in agents]
        self.message_user(request, f"Retired {', '.join(names)}. The chats can still be read.")

    @admin.action(description="Bring back the selected agents")
    def restore(self, request: HttpRequest, agents: QuerySet[Agent]) -> None:
        names = [set_retired(staff_of(request), agent.pk, False).name for agent in agents]
        self.message_user(request, f"Brought back {', '.join(names)}.")
