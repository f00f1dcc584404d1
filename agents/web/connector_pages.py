"""Where admins connect MCP servers, and staff the search service."""

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import get_token
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agents import db
from agents.builtin_tools.web_search import MAX_QUERY_LENGTH
from agents.errors import Refusal
from agents.forms.connectors import McpServerForm
from agents.forms.mcp_paste import Pasted, add_pasted
from agents.forms.search_service import SearchServiceForm
from agents.forms.secret_lines import WriteOnlyTextarea
from agents.loop import connector_checks
from agents.models import McpServer, SearchService
from agents.runner.lifecycle import current_runner
from agents.runs import connectors
from agents.web.access import is_staff, is_superuser, page, staff_action
from agents.web.inputs import posted
from agents.web.people.refusals import shown_in
from agents.web.rendering import Viewer, partial_swap
from agents.web.saving import say_once
from agents.web.translating import translated
from agents.wording import lines_of

EXAMPLE = """{
  "mcpServers": {
    "time": { "command": "uvx", "args": ["mcp-server-time"] }
  }
}"""


class PasteForm(forms.Form):
    text = forms.CharField(
        label=gettext_lazy("JSON or an address"),
        strip=False,  # A fault's line is counted from the top of the box.
        widget=WriteOnlyTextarea(
            {"rows": 10, "placeholder": EXAMPLE, "data-secret": True}
            | {"autocomplete": "off", "spellcheck": "false", "autocapitalize": "off"}
        ),
        help_text=gettext_lazy(
            "Paste it from a server's README, or from Claude, Cursor or VS Code. A command runs on "
            "this server, with the app's own rights, so add only what you trust."
        ),
    )


@page(is_staff)
def list_connectors(request: HttpRequest, user: User) -> HttpResponse:
    servers = McpServer.objects.all() if user.is_superuser else []
    context = {"servers": servers, "service": SearchService.objects.first()}
    return render(request, "connectors/list.html", context)


@page(is_superuser)
def paste_servers(request: HttpRequest, user: User) -> HttpResponse:
    form = PasteForm(posted(request))
    if form.is_valid():
        try:
            pasted = add_pasted(user, form.cleaned_data["text"].replace("\r\n", "\n"))
        except Refusal as refusal:
            for line in lines_of(refusal.message):
                form.add_error("text", translated(line))
        else:
            _tell_of(request, pasted)
            servers = [*pasted.added, *pasted.unchanged]
            is_one = len(servers) == 1
            return redirect("mcp_server", servers[0].pk) if is_one else redirect("connectors")
    return render(request, "connectors/paste.html", {"form": form})


def _tell_of(request: HttpRequest, pasted: Pasted) -> None:
    if names := ", ".join(map(str, pasted.added)):
        say_once(request, _("Added %(names)s.") % {"names": names})
    if names := ", ".join(map(str, pasted.unchanged)):
        say_once(request, _("Here already, with the same settings: %(names)s.") % {"names": names})
    for note in pasted.notes:
        say_once(request, translated(note), messages.WARNING)


@page(is_superuser)
def edit_server(request: HttpRequest, user: User, pk: str | None = None) -> HttpResponse:
    server = McpServer.objects.find(pk) if pk else None
    # The form gets a copy, since even a form that fails changes its instance.
    instance = McpServer.objects.find(pk) if pk else None
    form = McpServerForm(posted(request), instance=instance)
    if form.is_valid():
        with shown_in(form):
            saved = form.store(user)
            say_once(request, _("%(name)s has been saved.") % {"name": saved})
            return redirect("mcp_server", saved.pk)
    agents = connectors.agents_using(server) if server else []
    context = {"form": form, "server": server, "agents": agents}
    return render(request, "connectors/server.html", context)


@staff_action
async def check_server(request: HttpRequest, user: User, pk: str) -> HttpResponse:
    if not user.is_superuser:
        raise Refusal(403, "admin_only", "Only an admin can do that.")
    server = await db.read(McpServer.objects.find, pk)
    server = await connector_checks.check_server(current_runner().services.mcp, server, user)
    template = "connectors/row.html" if "row" in request.GET else "connectors/checked.html"
    viewer = Viewer(user)
    html = await viewer.render(viewer.html, template, {"server": server})
    if "row" not in request.GET:  # The check may have found that it needs a sign-in.
        context = {"server": server, "user": user, "csrf_token": get_token(request)}
        sign_in = await viewer.render(viewer.html, "connectors/sign_in.html", context)
        html += partial_swap("sign-in", "innerMorph", sign_in)
    return HttpResponse(html)


@page(is_superuser)
def remove_server(request: HttpRequest, user: User, pk: str) -> HttpResponse:
    return _remove(request, user, McpServer.objects.filter(pk=pk).first())


@page(is_staff)
def edit_search(request: HttpRequest, user: User) -> HttpResponse:
    service = SearchService.objects.first()
    form = SearchServiceForm(posted(request), instance=SearchService.objects.first())
    if form.is_valid():
        with shown_in(form):
            say_once(request, _("%(name)s has been saved.") % {"name": form.store(user)})
            return redirect("search_service")
    agents = connectors.agents_using(service) if service else []
    context = {"form": form, "service": service, "agents": agents, "longest": MAX_QUERY_LENGTH}
    return render(request, "connectors/search.html", context)


@staff_action
async def try_search(request: HttpRequest, user: User) -> HttpResponse:
    if not (service := await db.read(SearchService.objects.first)):
        raise Refusal(409, "no_search_service", "The search service has been removed.")
    query = request.POST.get("query", "")[:MAX_QUERY_LENGTH]
    service, found = await connector_checks.try_search(service, query)
    viewer, context = Viewer(user), {"service": service, "found": found, "has_searched": True}
    return HttpResponse(await viewer.render(viewer.html, "connectors/searched.html", context))


@page(is_staff)
def remove_search(request: HttpRequest, user: User) -> HttpResponse:
    return _remove(request, user, SearchService.objects.first())


def _remove(
    request: HttpRequest, user: User, connector: McpServer | SearchService | None
) -> HttpResponse:
    if connector and request.method != "POST":
        context = {"connector": connector, "agents": connectors.agents_using(connector)}
        return render(request, "connectors/remove.html", context)
    if connector:  # There is none after a double click, or the Back button.
        connectors.remove(user, connector)
        say_once(request, _("%(name)s has been removed.") % {"name": connector})
    return redirect("connectors")
