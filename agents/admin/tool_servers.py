from typing import Any

from asgiref.sync import async_to_sync
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest

from agents.admin.access import OpenToStaff
from agents.admin.auditing import OneByOneDeletion, staff_of
from agents.forms.connector_audit import audit
from agents.forms.connectors import ServerForm
from agents.forms.keys import KeyedServiceForm
from agents.loop.connector_checks import check_server
from agents.models import McpServer, SearchService
from agents.runner.lifecycle import current_runner
from agents.runs import connectors

# An earlier release had the admin's form here, under this name.
McpServerForm = ServerForm


class ConnectorAdmin(OpenToStaff, OneByOneDeletion):
    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        if form.has_changed():
            audit(staff_of(request), obj, is_new=not change)

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        connectors.remove(staff_of(request), obj)


@admin.register(SearchService)
class SearchServiceAdmin(ConnectorAdmin):
    form = KeyedServiceForm
    list_display = ["kind", "base_url", "state"]

    def get_fields(self, request: HttpRequest, obj: SearchService | None = None) -> list[Any]:
        removal = ["remove_key"] if obj and obj.encrypted_key else []
        return ["kind", "base_url", "api_key", *removal]

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return super().has_add_permission(request) and not SearchService.objects.exists()

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        if form.has_changed():
            obj.forget_checks()
        super().save_model(request, obj, form, change)


@admin.register(McpServer)
class McpServerAdmin(ConnectorAdmin):
    form = ServerForm
    list_display = ["id", "shown_command", "shown_url", "needs_approval", "is_shared", "state"]
    search_fields = ["id", "command", "url"]
    actions = ["list_tools"]

    def has_module_permission(self, request: HttpRequest) -> bool:
        """A command runs on the server, so no grant short of superuser is enough."""
        return request.user.is_active and request.user.is_superuser

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["id"] if obj else []

    @admin.action(description="Connect, and list the tools")
    def list_tools(self, request: HttpRequest, servers: QuerySet[McpServer]) -> None:
        mcp = current_runner().services.mcp
        for stored in servers:
            server = async_to_sync(check_server)(mcp, stored, staff_of(request))
            if server.state != McpServer.State.WORKING:
                is_failing = server.state == McpServer.State.FAILING
                words = (
                    server.last_error if is_failing else f"{server}: {server.get_state_display()}."
                )
                self.message_user(request, words, messages.ERROR)
                continue
            names = (f"{server}__{tool['name']}" for tool in server.listed_tools)
            self.message_user(request, f"{server}: {', '.join(names)}")
            for name, reason in server.left_out:
                words = f"The tool {name} of {server} is not offered. {reason}"
                self.message_user(request, words, messages.WARNING)
