from django.contrib import admin
from django.http import HttpRequest

from agents.admin.access import never
from agents.admin.auditing import OneByOneDeletion, staff_of
from agents.models import AuditEntry, Token


@admin.register(Token)
class TokenAdmin(OneByOneDeletion):
    """Lets a superuser revoke tokens. People make their own, as does the `token` command."""

    list_display = ["__str__", "user", "created_at"]
    search_fields = ["user__username"]
    fields = readonly_fields = ("name", "user", "created_at")
    has_add_permission = has_change_permission = never

    def delete_model(self, request: HttpRequest, obj: Token) -> None:
        action = AuditEntry.Action.REVOKE_TOKEN
        AuditEntry.record(staff_of(request), action, obj.name_with_owner)
        obj.revoke()
