from uuid import UUID

from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _


class AuditEntry(models.Model):
    """Something done to people or to their work. It holds names, so that it outlives them."""

    class Action(models.TextChoices):
        STOP_RUN = "stop_run", _("Stopped a run")
        STOP_USER = "stop_user", _("Stopped a person")
        STOP_AGENT = "stop_agent", _("Stopped an agent")
        STOP_PROVIDER = "stop_provider", _("Stopped a provider")
        STOP_ALL = "stop_all", _("Stopped everything")
        LIFT_BLOCK = "lift_block", _("Lifted a block")
        PAUSE = "pause", _("Paused new work")
        RESUME = "resume", _("Resumed new work")
        SET_ALLOWANCE = "set_allowance", _("Set an allowance")
        REMOVE_ALLOWANCE = "remove_allowance", _("Removed an allowance")
        OPEN_TOOL = "open_tool", _("Opened a tool to members")
        WITHDRAW_TOOL = "withdraw_tool", _("Withdrew a tool from members")
        READ_CHAT = "read_chat", _("Read a chat")
        SEARCH_CHATS = "search_chats", _("Searched all chats")
        DELETE_CHAT = "delete_chat", _("Deleted a chat")
        ADD_PERSON = "add_person", _("Added a person")
        RENAME_PERSON = "rename_person", _("Renamed a person")
        DELETE_PERSON = "delete_person", _("Deleted a person and their chats")
        DEACTIVATE = "deactivate", _("Deactivated a person")
        REACTIVATE = "reactivate", _("Reactivated a person")
        GRANT_STAFF = "grant_staff", _("Gave staff rights")
        REVOKE_STAFF = "revoke_staff", _("Took away staff rights")
        GRANT_ADMIN = "grant_admin", _("Gave admin rights")
        REVOKE_ADMIN = "revoke_admin", _("Took away admin rights")
        CHANGE_PERMISSIONS = "change_permissions", _("Changed permissions")
        CHANGE_DETAILS = "change_details", _("Changed a name or email address")
        SET_PASSWORD = "set_password", _("Changed a password")
        MAKE_RESET_LINK = "make_reset_link", _("Made a password link")
        USE_RESET_LINK = "use_reset_link", _("Set a password with a link")
        MAKE_INVITE = "make_invite", _("Made an invite")
        REVOKE_INVITE = "revoke_invite", _("Revoked an invite")
        JOIN = "join", _("Joined")
        MAKE_GROUP = "make_group", _("Made a group")
        RENAME_GROUP = "rename_group", _("Renamed a group")
        DELETE_GROUP = "delete_group", _("Deleted a group")
        ADD_TO_GROUP = "add_to_group", _("Added to a group")
        REMOVE_FROM_GROUP = "remove_from_group", _("Removed from a group")
        REVOKE_TOKEN = "revoke_token", _("Revoked a token")
        LIMIT_TOKEN = "limit_token", _("Set the limits of a token")
        PAUSE_TOKEN = "pause_token", _("Paused a token")
        RESUME_TOKEN = "resume_token", _("Resumed a token")
        ADD_CONNECTOR = "add_connector", _("Added a connector")
        CHANGE_CONNECTOR = "change_connector", _("Changed a connector")
        REMOVE_CONNECTOR = "remove_connector", _("Removed a connector")
        RETIRE_AGENT = "retire_agent", _("Retired an agent")
        RESTORE_AGENT = "restore_agent", _("Brought back an agent")
        READ_AGENT = "read_agent", _("Read a member's agent")
        SET_MEMBER_LIMITS = "set_member_limits", _("Set the limits of members' agents")
        SET_SIGN_IN = "set_sign_in", _("Changed how people sign in to a server")
        DISCONNECT_ALL = "disconnect_all", _("Disconnected everybody from a server")
        REMOVE_PROVIDER = "remove_provider", _("Removed a provider")

    at = models.DateTimeField(default=timezone.now)
    by = models.CharField(max_length=150)
    action = models.CharField(max_length=20, choices=Action)
    target = models.TextField(blank=True)
    run_ids = models.JSONField(default=list)
    # The chat that was read or deleted. It is no foreign key, since the entry outlives the chat.
    conversation_id = models.UUIDField(null=True, blank=True, db_index=True)

    class Meta:
        ordering = ["-id"]
        verbose_name_plural = "audit log"

    def __str__(self) -> str:
        return f"{self.by}: {self.get_action_display()}"

    @classmethod
    def record(
        cls, by: User, action: Action, target: object = "", conversation_id: UUID | None = None
    ) -> None:
        cls.objects.create(
            by=by.username, action=action, target=str(target), conversation_id=conversation_id
        )
