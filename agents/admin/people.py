"""Django's own pages for users and groups, with each change written to the audit log."""

from typing import Any

from django.contrib import admin
from django.contrib.auth.admin import GroupAdmin, UserAdmin
from django.contrib.auth.forms import AdminUserCreationForm, UserChangeForm
from django.contrib.auth.models import Group, User
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from agents.admin.auditing import GradualDeletion, OneByOneDeletion, staff_of
from agents.chats.deleting import hide_person
from agents.models import AuditEntry
from agents.people.auditing import record_added, recording_changes
from agents.people.forms import FreeUsername

admin.site.unregister([User, Group])


class AddPersonForm(FreeUsername, AdminUserCreationForm):
    pass


class ChangePersonForm(FreeUsername, UserChangeForm):  # type: ignore[type-arg]
    pass


@admin.register(User)
class AuditedUserAdmin(GradualDeletion, UserAdmin):  # type: ignore[type-arg]
    add_form, form = AddPersonForm, ChangePersonForm
    what_goes_with = "{}, with all of their chats, tokens and invites"

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        return super().get_queryset(request).filter(deletion=None)

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        if change:
            with recording_changes(staff_of(request), obj):
                super().save_model(request, obj, form, change)
        else:
            super().save_model(request, obj, form, change)
            record_added(staff_of(request), obj)

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        with recording_changes(staff_of(request), form.instance):
            super().save_related(request, form, formsets, change)

    def user_change_password(
        self, request: HttpRequest, id: str, form_url: str = ""
    ) -> HttpResponse:
        if request.method != "POST" or not (person := self.get_object(request, id)):
            return super().user_change_password(request, id, form_url)
        with recording_changes(staff_of(request), person):
            return super().user_change_password(request, id, form_url)

    def hide(self, staff: User, rows: QuerySet[User]) -> None:
        for person in rows:
            AuditEntry.record(staff, AuditEntry.Action.DELETE_PERSON, person)
            hide_person(person, staff)


@admin.register(Group)
class AuditedGroupAdmin(OneByOneDeletion, GroupAdmin):
    def save_model(self, request: HttpRequest, obj: Group, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        staff = staff_of(request)
        if not change:
            AuditEntry.record(staff, AuditEntry.Action.MAKE_GROUP, obj)
        elif "name" in form.changed_data:
            renaming = f"{form.initial['name']} → {obj}"
            AuditEntry.record(staff, AuditEntry.Action.RENAME_GROUP, renaming)
        if "permissions" in form.changed_data:
            AuditEntry.record(staff, AuditEntry.Action.CHANGE_PERMISSIONS, obj)

    def delete_model(self, request: HttpRequest, obj: Group) -> None:
        AuditEntry.record(staff_of(request), AuditEntry.Action.DELETE_GROUP, obj)
        obj.delete()
