"""What the admin's pages share in order to delete, and to write to the audit log."""

from typing import Any

from asgiref.sync import async_to_sync
from django.contrib import admin
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest

from agents.chats.deleting import clear_away_briefly


def staff_of(request: HttpRequest) -> User:
    assert isinstance(request.user, User)
    return request.user


class OneByOneDeletion(admin.ModelAdmin[Any]):
    """Deletes a selection through `delete_model`, in one transaction as Django does one row."""

    @transaction.atomic
    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        for row in queryset:
            self.delete_model(request, row)


class GradualDeletion(admin.ModelAdmin[Any]):
    """Hides rows that hold chats, where Django would list and delete every message at once."""

    what_goes_with: str

    def hide(self, staff: User, rows: QuerySet[Any]) -> None:
        raise NotImplementedError

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        names = [self.what_goes_with.format(row) for row in objs]
        return names, {self.opts.verbose_name_plural: len(names)}, set(), []

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        self.delete_queryset(request, self.get_queryset(request).filter(pk=obj.pk))

    @transaction.atomic
    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        self.hide(staff_of(request), queryset)
        transaction.on_commit(lambda: async_to_sync(clear_away_briefly)())
