from typing import Any

from asgiref.sync import async_to_sync
from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest

from agents.admin.access import OpenToStaff
from agents.errors import RunFailure, ToolError
from agents.forms.keys import KeyedServiceForm
from agents.forms.secret_lines import SecretLinesField
from agents.models import McpServer, SearchService
from agents.runner.lifecycle import current_runner
from agents.tools.mcp_address import DEFAULT_TIMEOUT_SECONDS


@admin.register(SearchService)
class SearchServiceAdmin(OpenToStaff, admin.ModelAdmin[SearchService]):
    form = KeyedServiceForm
    list_display = ["kind", "base_url"]

    def get_fields(self, request: HttpRequest, obj: SearchService | None = None) -> list[Any]:
        removal = ["remove_key"] if obj and obj.encrypted_key else []
        return ["kind", "base_url", "api_key", *removal]

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return super().has_add_permission(request) and not SearchService.objects.exists()


class McpServerForm(forms.ModelForm[McpServer]):
    secrets = SecretLinesField(
        help_text="NAME=value on each line: environment variables for a command, or headers for "
        "a URL. Stored encrypted and never shown again. Empty keeps the stored ones.",
    )
    remove_secrets = forms.BooleanField(label="Remove the stored secrets", required=False)

    class Meta:
        model = McpServer
        fields = ["id", "command", "url", "needs_approval", "is_shared", "timeout"]

    def clean_timeout(self) -> int:
        given: int | None = self.cleaned_data["timeout"]
        return DEFAULT_TIMEOUT_SECONDS if given is None else given

    def save(self, commit: bool = True) -> McpServer:
        if self.cleaned_data["secrets"] or self.cleaned_data["remove_secrets"]:
            self.instance.set_secrets(self.cleaned_data["secrets"])
        return super().save(commit)


@admin.register(McpServer)
class McpServerAdmin(OpenToStaff, admin.ModelAdmin[McpServer]):
    form = McpServerForm
    list_display = ["id", "command", "url", "needs_approval", "is_shared"]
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
        for server in servers:
            try:
                tools = async_to_sync(mcp.tools_of)(server.address())
            except (ToolError, RunFailure) as error:
                self.message_user(request, str(error), messages.ERROR)
            else:
                self.message_user(request, f"{server}: {', '.join(tool.name for tool in tools)}")
                for name, reason in mcp.left_out(server.pk):
                    self.message_user(
                        request,
                        f"The tool {name} of {server} is not offered. {reason}",
                        messages.WARNING,
                    )
