"""A person's sign-ins to remote MCP servers, and what an admin sets for them."""

from collections.abc import Coroutine
from typing import Any, TypeVar
from urllib.parse import urlsplit

from asgiref.sync import async_to_sync
from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.db import connection as database
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path, reverse
from django.utils.translation import gettext, gettext_lazy, ngettext
from django.views.decorators.http import require_GET, require_POST

from agents.cancels import outlast_cancels
from agents.connections import clients, ending, listing, signing_in
from agents.models import McpServer
from agents.models.service import MAX_KEY_LENGTH
from agents.models.sign_in import MAX_CLIENT_ID_LENGTH, MAX_SCOPES_LENGTH
from agents.people.addresses import origin_of
from agents.web.access import is_superuser, page
from agents.web.inputs import posted, uuid_in
from agents.web.people.refusals import shown_as_banner, shown_in
from agents.web.redirects import leave_for

T = TypeVar("T")


class ClientForm(forms.Form):
    client_id = forms.CharField(
        label=gettext_lazy("Client ID"),
        required=False,
        max_length=MAX_CLIENT_ID_LENGTH,
        widget=forms.TextInput({"autocomplete": "off"}),
        help_text=gettext_lazy("Changing it disconnects everybody."),
    )
    secret = forms.CharField(
        label=gettext_lazy("Client secret"),
        required=False,
        max_length=MAX_KEY_LENGTH,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text=gettext_lazy(
            "Stored encrypted and never shown again. Empty keeps the secret of the same client."
        ),
    )
    scopes = forms.CharField(
        label=gettext_lazy("Scopes"),
        required=False,
        max_length=MAX_SCOPES_LENGTH,
        help_text=gettext_lazy("With spaces between them. Empty asks for those that it suggests."),
    )


@page()
def list_connections(request: HttpRequest, user: User) -> HttpResponse:
    context = {"standings": listing.standings_of(user), "chat": uuid_in(request.GET, "chat")}
    return render(request, "connections/page.html", context)


@require_POST
@page()
def connect(request: HttpRequest, user: User, pk: str) -> HttpResponse:
    server, back = listing.server_to_connect(user, pk), _way_back(request, pk)
    with shown_as_banner(request):
        url = _wait_for(
            signing_in.begin(
                server,
                user,
                origin=origin_of(request),
                session_key=str(request.session.session_key),
                data={"back": back},
            )
        )
        return leave_for(request, url, urlsplit(url).hostname)
    return redirect(back)


@require_GET
@page()
def callback(request: HttpRequest, user: User, pk: str, issuer_hash: str) -> HttpResponse:
    server, session_key = listing.server_to_connect(user, pk), str(request.session.session_key)
    with shown_as_banner(request):
        url = origin_of(request) + request.get_full_path()
        data = _wait_for(signing_in.finish(server, user, callback_url=url, session_key=session_key))
        messages.success(request, gettext("You are connected to %(name)s.") % {"name": server})
        return redirect(data["back"])
    return redirect("connections")


@require_POST
@page()
def disconnect(request: HttpRequest, user: User, pk: str) -> HttpResponse:
    if user.connections.filter(server=pk, ended_at=None).exists():  # A second press finds none.
        with shown_as_banner(request):
            if _wait_for(ending.disconnect(user, pk)):
                said = gettext("You are disconnected from %(name)s, and it has revoked the access.")
            else:
                said = gettext(
                    "You are disconnected from %(name)s. It did not confirm that it has revoked "
                    "the access, so you may want to remove this app in your account there."
                )
            messages.success(request, said % {"name": pk})
    return redirect(_way_back(request, pk))


@require_POST
@page(is_superuser)
def disconnect_everybody(request: HttpRequest, user: User, pk: str) -> HttpResponse:
    count = ending.disconnect_everybody(get_object_or_404(McpServer, pk=pk), user)
    said = ngettext(
        "%(count)d person was disconnected.", "%(count)d people were disconnected.", count
    )
    messages.success(request, said % {"count": count})
    return redirect("mcp_server", pk)


@page(is_superuser)
def edit_client(request: HttpRequest, user: User, pk: str) -> HttpResponse:
    server = get_object_or_404(McpServer.objects.exclude(issuer=""), pk=pk)
    stored = {"client_id": server.client_id, "scopes": server.scopes}
    form = ClientForm(posted(request), initial=stored)
    if form.is_valid():
        with shown_in(form):
            given = form.cleaned_data | {"secret": form.cleaned_data["secret"] or None}
            clients.set_client(server, user, **given)
            messages.success(request, gettext("The sign-in settings have been saved."))
            return redirect("mcp_server", pk)
    redirect_uri = _wait_for(signing_in.redirect_uri(server, origin_of(request)))
    context = {"server": server, "form": form, "redirect_uri": redirect_uri}
    return render(request, "connections/client.html", context)


def _wait_for(work: Coroutine[Any, Any, T]) -> T:
    """Awaits another server with no database connection, and finishes if the browser leaves."""
    database.close()
    return async_to_sync(outlast_cancels)(work)


def _way_back(request: HttpRequest, pk: str) -> str:
    if request.POST.get("from") == "server" and request.user.is_superuser:
        return reverse("mcp_server", args=[pk])
    chat = uuid_in(request.POST, "chat")
    return reverse("connections", query={"chat": str(chat)} if chat else None)


urlpatterns = [
    path("connections", list_connections, name="connections"),
    path("connections/<slug:pk>/connect", connect, name="connect_server"),
    path("connections/<slug:pk>/callback/<slug:issuer_hash>", callback),
    path("connections/<slug:pk>/disconnect", disconnect, name="disconnect_server"),
    path("manage/connectors/mcp/<slug:pk>/sign-in", edit_client, name="edit_sign_in"),
    path("manage/connectors/mcp/<slug:pk>/disconnect", disconnect_everybody, name="disconnect_all"),
]
