"""What is stored of how a connector fared, and the removal of one."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from agents.errors import RunFailure
from agents.llm.events import storable
from agents.models import Agent, AuditEntry, Conversation, McpServer, SearchService
from agents.models.tool_servers import Connector
from agents.models.worded import with_wordings
from agents.runs.versions import publish_change
from agents.tools.mcp_listing import ToolListing
from agents.tools.mcp_masking import masked
from agents.tools.mcp_reports import Report, is_same_server
from agents.wording import Wording, edited

MAX_ERROR_LENGTH = 2000
MAX_TITLE_LENGTH = 200
MAX_DESCRIPTION_LENGTH = 1000
# A connector that fares as it did is not written again sooner.
REFRESH_AFTER = timedelta(minutes=1)

Changes = dict[str, Any]


def outcome(state: Connector.State, error: str = "", at: datetime | None = None) -> Changes:
    """Returns the fields to update. An earlier error is kept unless there is a new one."""
    changes: Changes = {"state": state, "checked_at": timezone.now()}
    if error:
        words = edited(error, lambda text: storable(text[:MAX_ERROR_LENGTH]))
        changes |= with_wordings(last_error=words, last_error_at=at or timezone.now())
    return changes


def shown(error: str) -> str:
    """An error may quote the server's command or address, and a secret in it."""
    return edited(error, lambda text: masked(text[: 2 * MAX_ERROR_LENGTH]))


def is_news(row: Connector, changes: Changes) -> bool:
    if not row.checked_at or timezone.now() - row.checked_at > REFRESH_AFTER:
        return True
    told = changes.keys() - {"checked_at", "last_error_at", "wordings"}
    return any(getattr(row, name) != changes[name] for name in told)


def as_it_was_read(row: McpServer | SearchService) -> QuerySet[Any]:
    """Matches nothing once its settings have changed, since the news is then of another server."""
    if isinstance(row, SearchService):
        settings = {"kind": row.kind, "base_url": row.base_url, "encrypted_key": row.encrypted_key}
        return SearchService.objects.filter(pk=row.pk, **settings)
    settings = {"command": row.command, "url": row.url, "encrypted_secrets": row.encrypted_secrets}
    return McpServer.objects.filter(pk=row.pk, **settings)


def changes_in(report: Report) -> Changes:
    """It takes as long as the listing is, so it belongs on a thread."""
    redact = report.address.redact
    state = Connector.State.WORKING if report.is_working else Connector.State.FAILING
    changes = outcome(state, shown(edited(report.error, redact)), report.failed_at)
    return changes | (_listed(report.listing, redact) if report.listing else {})


def news_in(report: Report) -> tuple[McpServer, Changes] | None:
    server = McpServer.objects.filter(pk=report.address.name).first()
    try:
        if not server or not is_same_server(server.address(), report.address):
            return None
    except RunFailure:
        return None
    # What a server lists for one person's account may be private, so only a check stores it.
    changes = changes_in(replace(report, listing=None) if server.needs_sign_in else report)
    if server.needs_sign_in and report.is_working and not server.listed_tools:
        changes["state"] = Connector.State.NEEDS_SIGN_IN  # Its page then checks it.
    return (server, changes) if is_news(server, changes) else None


def _listed(listing: ToolListing, redact: Callable[[str], str]) -> Changes:
    def kept(text: str | None, length: int) -> str:
        # More than is kept is redacted, so that the cut cannot leave half of a secret.
        return storable(redact((text or "")[: 10 * length])[:length])

    tools = [
        {
            "name": tool.name,
            "title": kept(
                tool.title or (tool.annotations.title if tool.annotations else None),
                MAX_TITLE_LENGTH,
            ),
            "description": kept(tool.description, MAX_DESCRIPTION_LENGTH),
            "read_only": bool(tool.annotations and tool.annotations.read_only_hint),
        }
        for tool in listing.tools
    ]
    left_out = [
        {"name": name, "reason": Wording(edited(reason, redact)).to_json()}
        for name, reason in listing.left_out
    ]
    return {"listed_tools": tools, "left_out_tools": left_out}


def agents_using(connector: McpServer | SearchService) -> list[Agent]:
    return [agent for agent in _having(connector.tool_name) if not agent.is_trial]


@transaction.atomic
def remove(staff: User, connector: McpServer | SearchService) -> None:
    """A server's tools are taken from agents and chats, or a later one of its id would get them."""
    if isinstance(connector, McpServer):
        _take_from_chats(connector.tool_name)
        using = [agent.pk for agent in _having(connector.tool_name)]
        for agent in Agent.objects.select_for_update(no_key=True).filter(pk__in=using):
            agent.tools = _without(connector.tool_name, agent.tools)
            agent.approvals = _without(connector.tool_name, agent.approvals)
            agent.save(update_fields=["tools", "approvals"])
    name = str(connector)
    if type(connector).objects.filter(pk=connector.pk).delete()[0]:
        AuditEntry.record(staff, AuditEntry.Action.REMOVE_CONNECTOR, name)


def _take_from_chats(name: str) -> None:
    chats = Conversation.objects.filter(tools__icontains=name)
    chats.lock()
    for pk, tools in list(chats.values_list("pk", "tools")):
        if (kept := _without(name, tools)) != tools:
            publish_change(pk, tools=kept)


def _having(name: str) -> list[Agent]:
    agents = Agent.objects.select_related("owner").defer("instructions")
    return [agent for agent in agents if _without(name, agent.tools) != agent.tools]


def _without(name: str, names: list[str]) -> list[str]:
    return [each for each in names if each != name and not each.startswith(f"{name}:")]
