"""What the composer says of each file that is yet to be sent, for the model that would get it."""

from dataclasses import replace

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.translation import gettext as _

from agents.chats.uploads import unsent
from agents.errors import not_found
from agents.llm.discovery import ListedModel
from agents.llm.window import estimate_tokens, prompt_budget
from agents.local.host import CONTEXT_TOKENS
from agents.models import Agent, Attachment, Provider, ProviderModel
from agents.runner.lifecycle import current_runner
from agents.runs.attaching import MAX_PER_MESSAGE
from agents.runs.coders import coders_under
from agents.runs.excerpts import FileRoom, excerpts_of
from agents.web.access import fragment
from agents.web.picker import own_model
from agents.web.rendering import Viewer
from agents.web.translating import translated
from agents.workspace.coders import can_run_code


@fragment
async def remarks(request: HttpRequest, user: User, agent_id: str) -> HttpResponse:
    """Replies with each file's notes, and a warning if the model cannot take it as it is."""
    local_can_call_tools = current_runner().services.targets.local_model.status.can_call_tools

    def draw() -> HttpResponse:
        agent = Agent.objects.usable_by(user, with_trials=True).find(agent_id)
        files = _files(user, request.GET.getlist("file")[:MAX_PER_MESSAGE])
        offered = ProviderModel.objects.offered_to(user)
        picked = "" if agent.fixes_model else request.GET.get("model", "")
        warnings, can_call_tools = {}, True
        row = offered.with_ids([picked]).first() if picked else own_model(agent)
        if row:
            facts = row.provider.facts_about(row.name, row)
            if row.provider.kind == Provider.Kind.LOCAL:
                facts = replace(
                    facts, context_tokens=CONTEXT_TOKENS, can_call_tools=local_can_call_tools
                )
            may_pick = not agent.fixes_model and offered.exists()
            warnings = _on_images(files, facts, may_pick) | _on_length(files, facts, agent)
            can_call_tools = facts.can_call_tools is not False
        unread = [file for file in files if file.is_unread]
        coders = coders_under(agent, user, is_on_for_chat="code" in request.GET)
        if unread and not (can_call_tools and can_run_code(coders)):
            warning = _(
                "{name} cannot run code here, so it will see only this file's name."
            ).format(name=agent.name)
            warnings |= dict.fromkeys(unread, warning)
        said = {
            str(file.pk): {"notes": [*map(translated, file.notes)], "warning": warnings.get(file)}
            for file in files
        }
        return JsonResponse(said)

    return await Viewer(user).render(draw)


def _files(user: User, ids: list[str]) -> list[Attachment]:
    try:
        return list(unsent().filter(uploader=user, pk__in=ids).measured())
    except ValidationError:
        raise not_found("attachment") from None


def _on_images(
    files: list[Attachment], facts: ListedModel, may_pick: bool
) -> dict[Attachment, str]:
    warning = (
        _("This model cannot see images. Pick another model, or remove the image.")
        if may_pick
        else _("This model cannot see images. Remove the image, or ask staff for a model that can.")
    )
    return {file: warning for file in files if file.image_type and not facts.can_see_images}


def _on_length(files: list[Attachment], facts: ListedModel, agent: Agent) -> dict[Attachment, str]:
    """The message and tools take room too, so the note on the answer has the last word."""
    budget = prompt_budget(facts.context_tokens, int(agent.sampling.get("max_tokens", 0)))
    budget -= estimate_tokens([{"content": agent.instructions}])
    room = FileRoom.within(budget, can_read_on=facts.can_call_tools is not False)
    warning = (
        _(
            "Too long for this model to take in at once. It will get the beginning, and can "
            "search and read the rest."
        )
        if room.can_read_on
        else _(
            "Too long for this model, which will get only the beginning. Attach the part that "
            "matters, or use another model."
        )
    )
    excerpts = excerpts_of("", files, room)
    return {file: warning for file, text in excerpts.items() if len(text) < file.text_length}
