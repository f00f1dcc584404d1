import hashlib
import json
from decimal import Decimal
from typing import Any
from uuid import UUID

from django import template
from django.contrib.auth.models import User
from django.forms import BoundField
from django.utils.html import json_script
from django.utils.safestring import SafeString
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from agents.connections.listing import standing_with
from agents.local.supervisor import Stage
from agents.models import Agent, Allowance, Conversation, Project, Run, Step
from agents.models.project import project_for
from agents.runner.lifecycle import current_runner
from agents.runs.client_words import AN_IMAGE
from agents.runs.history import parse_arguments
from agents.runs.limits import limits_in
from agents.runs.turns import Turn
from agents.sandbox.remedies import Cause
from agents.tools.terminal import as_shown
from agents.web.avatars import avatar
from agents.web.call_details import code_block, printed
from agents.web.client_images import ClientImage
from agents.web.file_kinds import address_of_change, may_be_text
from agents.web.found import highlighted
from agents.web.loops import program_name, unanswered_calls
from agents.web.reruns import is_edited, reruns_in_words
from agents.web.settings.nav import settings_link
from agents.web.share_field import share_suggestions
from agents.web.sidebar import chat_links, sidebar_context
from agents.web.step_names import asking, names, path_of, step_name, stopped_names
from agents.web.tool_words import tool_purpose, tool_title, tools_in_brief
from agents.web.translating import script_words, translated
from agents.web.work import was_handed_over, work_context
from agents.workspace import sandboxing

register = template.Library()
register.filter(tool_title)
register.filter(tool_purpose)
register.filter(tools_in_brief)


@register.inclusion_tag("sidebar/lists.html", takes_context=True)
def sidebar_lists(context: template.Context) -> dict[str, Any]:
    selection = {name: context.get(name) for name in ("conversation_id", "project_id")}
    return sidebar_context(context["user"], context.get("agent_id")) | selection


@register.simple_tag
def project_of(conversation: Conversation, user: User) -> Project | None:
    return project_for(user, conversation.project_id)


@register.inclusion_tag("setup/progress.html", takes_context=True)
def local_model_progress(context: template.Context, *, when_ready: bool = False) -> dict[str, Any]:
    status = current_runner().services.targets.local_model.status
    is_news = when_ready or status.phase != Stage.READY
    return {"local": status if is_news else None, "user": context["user"]}


@register.inclusion_tag("agents/no_sandbox.html")
def sandbox_notice(*, only_if_needed: bool = False) -> dict[str, Any]:
    """It is for staff's pages alone."""
    notice = sandboxing.notice()
    if notice and only_if_needed:
        toolsets = Agent.objects.filter(is_retired=False, is_trial=False).values_list(
            "tools", flat=True
        )
        if notice.cause == Cause.TURNED_OFF or not any("run_code" in each for each in toolsets):
            notice = None
    return {"notice": notice}


@register.inclusion_tag("chat/answer.html", takes_context=True)
def answer(context: template.Context, turn: Turn) -> dict[str, Any]:
    work = work_context(turn.run, turn.drafts, context["user"], context["takes_part"])
    if turn.run.reruns:
        owner = context["conversation"].owner.username
        work["reruns"] = reruns_in_words(turn, context["user"], owner)
    whole = (context.get("whole_answers") or {}).get(turn.run.pk)
    work["may_rerun"] = context["takes_part"] and not turn.is_clients_to_repeat
    work["client_images"] = context.get("client_images")
    work["spent"] = whole.spent if whole else turn.run
    return work | _files_context(context, turn.run)


@register.filter
def images_at(by_place: dict[UUID, list[ClientImage]] | None, place: UUID) -> list[ClientImage]:
    """A live answer, and a turn that is rendered from memory, are given no client's images."""
    return (by_place or {}).get(place, [])


@register.filter
def stands_for_images(text: str) -> bool:
    return text == AN_IMAGE


@register.simple_tag(takes_context=True)
def runs_resumed_by(context: template.Context, run: Run) -> str:
    """Gives the ids by which a page may still know the run's answer."""
    whole = (context.get("whole_answers") or {}).get(run.pk)
    return " ".join(str(each.pk) for each in whole.earlier) if whole else ""


@register.inclusion_tag("chat/receipt.html", takes_context=True)
def receipt(context: template.Context, run: Run) -> dict[str, Any]:
    stopped = {"run": run, "stop": run.stop, "recap": context["recaps"][run.pk]}
    return stopped | _files_context(context, run)


def _files_context(context: template.Context, run: Run) -> dict[str, Any]:
    """A turn that is rendered from memory has used no tools, and so has no files."""
    by_run = context.get("turn_files") or {}
    return {"files": by_run.get(run.pk), "may_undo": context["takes_part"]}


@register.inclusion_tag("layout/fields.html")
def fields(*named: BoundField | str, label: str = "", help: str = "") -> dict[str, Any]:
    """Draws each with its label, errors and help. A field that the form lacks is left out."""
    return {"fields": filter(None, named), "label": label, "help": help}


register.simple_tag(avatar)
register.simple_tag(chat_links)
register.simple_tag(standing_with)
register.inclusion_tag("settings/link.html", takes_context=True)(settings_link)
register.simple_tag(share_suggestions)
register.filter(as_shown)
register.filter(asking)
register.filter(code_block)
register.filter(path_of)
register.filter(printed)
register.filter(address_of_change)
register.filter(highlighted)
register.filter(is_edited)
register.filter(may_be_text)
register.filter(names)
register.filter(program_name)
register.filter(step_name)
register.filter(stopped_names)
register.filter(unanswered_calls)
register.filter(was_handed_over)
register.filter("translated", translated)


@register.filter
def limits(allowance: Allowance) -> list[str]:
    return [translated(limit) for limit in limits_in(allowance)]


@register.simple_tag
def script_catalogue() -> SafeString:
    return json_script(script_words(get_language()), "words")


@register.filter
def money(amount: Decimal) -> str:
    """Two places, or for a small amount as many as show three digits of it."""
    return f"{amount:,.{max(2, 2 - amount.adjusted()) if amount else 2}f}"


@register.filter
def duration(seconds: float) -> str:
    if seconds < 60:
        return _("%(seconds)s s") % {"seconds": f"{seconds:.1f}"}
    minutes, rest = divmod(int(seconds), 60)
    return _("%(minutes)s min %(seconds)s s") % {"minutes": minutes, "seconds": rest}


@register.filter
def argument_list(step: Step) -> list[tuple[str, str]]:
    """Whole, since people approve a call by what they see here."""
    try:
        arguments = parse_arguments(step.arguments)
    except ValueError:
        return [(_("As sent"), step.arguments)]
    return [
        (name, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
        for name, value in arguments.items()
    ]


@register.filter
def gist(arguments: list[tuple[str, str]]) -> str:
    """Stands beside a call's name. A query or a file's name says more than an offset after it."""
    named = dict(arguments)
    return named.get("query") or named.get("path") or named.get("code") or arguments[-1][1]


@register.filter
def folder_and_name(path: str) -> tuple[str, str]:
    folder, slash, name = path.rpartition("/")
    return folder + slash, name


@register.filter
def as_id(text: str) -> str:
    """Lets a morph tell which row is which, whatever characters its path has."""
    return hashlib.sha256(text.encode()).hexdigest()[:16]


@register.filter
def is_web_address(url: str) -> bool:
    return url.startswith(("http://", "https://"))
