"""Where staff make and edit agents."""

from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from agents.forms.agent import AgentForm
from agents.models import Agent, Provider
from agents.runner.lifecycle import current_runner
from agents.web.access import is_staff, page
from agents.web.documents import documents_context


@require_safe
@page(is_staff)
def list_agents(request: HttpRequest, user: User) -> HttpResponse:
    agents = Agent.objects.prefetch_related("delegates")
    return render(request, "agents/list.html", {"agents": agents})


@page(is_staff)
def edit_agent(request: HttpRequest, user: User, pk: str = "") -> HttpResponse:
    agent = Agent.objects.find(pk) if pk else None
    context = {**documents_context(agent), "lacks_tools": lacks_tools(agent)} if agent else {}
    form = AgentForm(request.POST if request.method == "POST" else None, instance=agent)
    if form.is_valid():
        saved = form.save()
        messages.success(request, _("%(name)s has been saved.") % {"name": saved.name})
        return redirect("edit_agent", saved.pk)
    return render(request, "agents/edit.html", {**context, "form": form})


def lacks_tools(agent: Agent) -> bool:
    """Whether it has tools or delegates that its model is known to be unable to call."""
    provider = agent.effective_provider
    if not provider or not (agent.tools or agent.delegates.exists()):
        return False
    if provider.kind == Provider.Kind.LOCAL:
        return not current_runner().services.targets.local_model.status.can_call_tools
    return not provider.can_call_tools
