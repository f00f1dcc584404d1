"""Reactions to changes that can come from anywhere: the app, the admin or a command."""

from functools import partial
from typing import Any

from django.contrib.auth import SESSION_KEY
from django.contrib.auth.models import Group, User
from django.contrib.sessions.models import Session
from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.db.models.signals import (
    m2m_changed,
    post_delete,
    post_save,
    pre_delete,
    pre_save,
)
from django.dispatch import receiver
from django.utils import timezone

from agents import broadcast
from agents.chats.sharing import note_change_of_groups
from agents.models import (
    Agent,
    Attachment,
    Blob,
    Connection,
    Conversation,
    DeletedPerson,
    Document,
    ImportPart,
    McpServer,
    OpenTool,
    Profile,
    ProviderModel,
    Run,
    Step,
    Stop,
    Token,
)
from agents.models.users import people_in
from agents.projects.deleting import pass_on_projects
from agents.runs.rights import stop_runs_without_right
from agents.runs.settling import log_deleted
from agents.runs.stopping import StopRequest, request_stop
from agents.runs.versions import tell_members


@receiver(pre_delete, sender=Conversation)
def lock_for_deletion(instance: Conversation, **kwargs: Any) -> None:
    Conversation.objects.filter(pk=instance.pk).lock()
    tell_members(instance.pk, is_going=True)


@receiver(post_delete, sender=Conversation)
def delete_late_runs(instance: Conversation, **kwargs: Any) -> None:
    """Django lists what to delete before it takes the lock, and a worker may add to it between."""
    Run.objects.filter(conversation=instance.pk).delete()


@receiver(post_delete, sender=Run)
def end_deleted_run(instance: Run, **kwargs: Any) -> None:
    if instance.is_live:
        Step.objects.filter(run=instance.pk).delete()  # A worker may have added some since.
        Stop.objects.filter(run=instance.pk).delete()
        broadcast.run_halted(instance.worker, instance.pk)
        transaction.on_commit(
            partial(log_deleted, instance.pk, instance.agent_id, instance.user_id)
        )


@receiver([post_save, post_delete], sender=Conversation)
def refresh_owners_pages(instance: Conversation, **kwargs: Any) -> None:
    broadcast.status_changed(instance.owner_id)


@receiver([post_save, pre_delete], sender=Agent)
@receiver(m2m_changed, sender=Agent.groups.through)
@receiver(m2m_changed, sender=Agent.people.through)
def refresh_all_pages(instance: Agent | User | Group, **kwargs: Any) -> None:
    """Any member can change an agent of their own, so that costs only its users a refresh.

    A change of shares is signalled before and after, which reaches those who lose it and gain it.
    """
    if isinstance(instance, Agent) and instance.is_trial:
        return
    if not (isinstance(instance, Agent) and instance.owner_id):
        broadcast.status_changed()
        return
    by_name = instance.people.values_list("pk", flat=True)
    for user_id in {instance.owner_id, *by_name, *people_in(instance.groups.all())}:
        broadcast.status_changed(user_id)


@receiver(post_save, sender=User)
def refresh_users_of_their_agents(instance: User, update_fields: Any = None, **kwargs: Any) -> None:
    """A member's agents rest while their maker is deactivated."""
    if update_fields != {"last_login"} and Agent.objects.filter(owner=instance).exists():
        broadcast.status_changed()


@receiver(pre_delete, sender=User)
def orphan_their_agents(instance: User, **kwargs: Any) -> None:
    """Marks their agents, which would pass for the team's. own/deleting.py does the rest."""
    Agent.objects.filter(owner=instance).update(
        is_orphaned=True, is_retired=True, instructions="", starters=[]
    )


@receiver([post_save, pre_delete], sender=User)
def stop_runs_of_deactivated_user(instance: User, signal: object = None, **kwargs: Any) -> None:
    if not instance.is_active or signal is pre_delete:
        run_ids = Run.objects.live().filter(user=instance).values_list("pk", flat=True)
        request_stop(list(run_ids), StopRequest(reason=Stop.Reason.ADMIN))


@receiver(post_save, sender=User)
def disconnect_deactivated_user(instance: User, **kwargs: Any) -> None:
    if not instance.is_active:
        Connection.objects.filter(user=instance).end()


@receiver(pre_save, sender=McpServer)
def forget_sign_in_at_old_address(instance: McpServer, **kwargs: Any) -> None:
    """Ends a moved server's sign-ins, or its new address would be sent tokens and secrets."""
    if "url" not in (kwargs["update_fields"] or ["url"]):
        return
    blank = McpServer().sign_in_settings()
    signed_in_elsewhere = McpServer.objects.exclude(url=instance.url).exclude(issuer="")
    if signed_in_elsewhere.filter(pk=instance.pk).update(**blank):
        vars(instance).update(blank)
        Connection.objects.filter(server=instance).end()


@receiver(post_delete, sender=Connection)
def refresh_connections_page(instance: Connection, **kwargs: Any) -> None:
    if instance.user_id:
        broadcast.status_changed(instance.user_id)


@receiver(post_save, sender=Profile)
def regroup_chats(instance: Profile, **kwargs: Any) -> None:
    """The sidebar's days are those of the person's time zone."""
    broadcast.status_changed(instance.user_id)


@receiver([post_save, post_delete], sender=User)
def recheck_sockets(instance: User, **kwargs: Any) -> None:
    """A socket checks its session whenever it is told of more than a chat."""
    broadcast.status_changed(instance.pk)


@receiver(post_save, sender=DeletedPerson)
def hand_over_projects(instance: DeletedPerson, **kwargs: Any) -> None:
    pass_on_projects(instance.user)


@receiver(post_delete, sender=Session)
def recheck_signed_out_sockets(instance: Session, **kwargs: Any) -> None:
    """A session that is purged had ended already, so nothing need be checked again."""
    if instance.expire_date > timezone.now():
        broadcast.access_changed()
        if user_id := instance.get_decoded().get(SESSION_KEY):
            broadcast.status_changed(user_id)


@receiver([post_save, post_delete], sender=User)
@receiver([post_save, post_delete], sender=Token)
@receiver(m2m_changed, sender=Agent.groups.through)
@receiver(m2m_changed, sender=Agent.people.through)
def recheck_streams(update_fields: Any = None, **kwargs: Any) -> None:
    if update_fields != {"last_login"}:
        broadcast.access_changed()


@receiver(m2m_changed, sender=Agent.groups.through)
@receiver(m2m_changed, sender=OpenTool.groups.through)
@receiver(m2m_changed, sender=ProviderModel.groups.through)
def note_restriction(instance: Any, action: str, model: Any, pk_set: Any, **kwargs: Any) -> None:
    if action.startswith("post_"):
        is_from_group = isinstance(instance, Group)
        kind, ids = (model, pk_set or []) if is_from_group else (type(instance), [instance.pk])
        has_groups = Exists(kind.objects.filter(pk=OuterRef("pk"), groups__isnull=False))
        rows = Agent.objects.of_team() if kind is Agent else kind.objects
        rows.filter(pk__in=ids).update(is_restricted=has_groups)


@receiver(m2m_changed, sender=User.groups.through)
@receiver(pre_delete, sender=Group)
def recheck_chats_of_groups(
    instance: User | Group, action: str = "pre_", pk_set: Any = None, **kwargs: Any
) -> None:
    """Acts before the change, since nothing says afterwards which groups somebody was in."""
    if action.startswith("pre_") and isinstance(instance, Group):
        note_change_of_groups([instance.pk])
    elif action.startswith("pre_") and isinstance(instance, User):
        own = instance.groups.values_list("pk", flat=True)
        note_change_of_groups(own if pk_set is None else pk_set)


@receiver(m2m_changed, sender=User.groups.through)
@receiver(post_delete, sender=Group)
def recheck_everybody(**kwargs: Any) -> None:
    broadcast.status_changed()
    broadcast.access_changed()
    broadcast.allowance_changed()


@receiver(m2m_changed, sender=Agent.groups.through)
@receiver(m2m_changed, sender=Agent.people.through)
@receiver(m2m_changed, sender=User.groups.through)
@receiver(post_delete, sender=Group)
@receiver(post_save, sender=Agent)
@receiver(post_save, sender=User)
def recheck_live_runs(action: str = "post_", update_fields: Any = None, **kwargs: Any) -> None:
    """Acts after the commit, since a change of groups takes one away before it adds another."""
    agent, is_save = kwargs.get("instance"), kwargs["signal"] is post_save
    if is_save and isinstance(agent, Agent) and not (agent.is_of_team or agent.is_retired):
        return  # Any member can save one, or type in a trial, and that takes no right away.
    if action.startswith("post_") and update_fields != {"last_login"}:
        transaction.on_commit(stop_runs_without_right)


@receiver(post_delete, sender=McpServer)
def withdraw_tools_of_server(instance: McpServer, **kwargs: Any) -> None:
    """Another server that is given its id must not be open from the start."""
    whole = instance.tool_name
    OpenTool.objects.filter(Q(name=whole) | Q(name__regex=f"^{whole}:")).delete()


@receiver(post_delete, sender=Attachment)
@receiver(post_delete, sender=Blob)
@receiver(post_delete, sender=Document)
@receiver(post_delete, sender=ImportPart)
def delete_file(instance: Attachment | Blob | Document | ImportPart, **kwargs: Any) -> None:
    transaction.on_commit(lambda: instance.file.delete(save=False))
