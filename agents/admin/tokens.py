from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from agents.models import Token


@admin.register(Token)
class TokenAdmin(admin.ModelAdmin[Token]):
    """For a superuser to revoke tokens. People make their own, as does the `token` command."""

    list_display = ["__str__", "user", "created_at"]
    search_fields = ["user__username"]
    readonly_fields = ["user", "created_at"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
