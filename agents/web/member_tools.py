"""The page on which staff open tools to members."""

from typing import Any

from django import forms
from django.contrib.auth.models import Group, User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from agents.llm.events import storable
from agents.loop.tool_catalogue import Shelf, shelves
from agents.models import OpenTool
from agents.runs.open_tools import open_tools, withdraw_tool
from agents.web.access import is_staff, page
from agents.web.inputs import posted
from agents.web.saving import say_once


class OpeningForm(forms.Form):
    tools = forms.MultipleChoiceField(
        error_messages={"required": gettext_lazy("Tick at least one tool.")}
    )
    groups = forms.ModelMultipleChoiceField(
        Group.objects.order_by("name"), required=False, widget=forms.CheckboxSelectMultiple
    )
    always_asks = forms.BooleanField(required=False)

    def __init__(self, offered: list[Shelf], *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        fields: dict[str, Any] = self.fields
        fields["tools"].choices = [(e.name, e.name) for shelf in offered for e in shelf]


@page(is_staff)
def member_tools(request: HttpRequest, user: User) -> HttpResponse:
    """With `tool` in the address, the form starts from what is set for that one."""
    rows = {row.name: row for row in OpenTool.objects.prefetch_related("groups")}
    offered = shelves(held=rows)
    name = request.GET.get("tool", "")
    initial: dict[str, Any] = {"tools": [name]}
    if row := rows.get(name):
        initial |= {"groups": row.groups.all(), "always_asks": row.always_asks}
    form = OpeningForm(offered, posted(request), initial=initial)
    if form.is_valid():
        chosen = form.cleaned_data
        open_tools(user, chosen["tools"], chosen["groups"], always_asks=chosen["always_asks"])
        say_once(request, _("Saved. It holds from each answer's next step."))
        return redirect("member_tools")
    ticked = set(form["tools"].value() or [])
    context = {
        "form": form,
        "ticked": ticked,
        "unfolded": {s.server for s in offered if any(entry.name in ticked for entry in s)},
        "shelves": offered,
        "opened": [(s.server, e, rows[e.name]) for s in offered for e in s if e.name in rows],
    }
    return render(request, "tools/members.html", context)


@require_POST
@page(is_staff)
def withdraw(request: HttpRequest, user: User) -> HttpResponse:
    withdraw_tool(user, storable(request.POST.get("tool", "")))
    say_once(request, _("Withdrawn. Answers that are under way lose it at their next step."))
    return redirect("member_tools")
