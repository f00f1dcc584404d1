"""The pages on which a person makes, edits and deletes their saved prompts."""

from uuid import UUID

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from agents.models import SavedPrompt
from agents.people import saved_prompts
from agents.web.access import page
from agents.web.inputs import posted
from agents.web.people import repeats
from agents.web.people.refusals import shown_in
from agents.web.saving import say_once
from agents.web.settings.forms import PromptForm


@require_safe
@page()
def list_prompts(request: HttpRequest, user: User) -> HttpResponse:
    return render(request, "settings/prompts.html", {"prompts": SavedPrompt.objects.of(user)})


@page()
def add_prompt(request: HttpRequest, user: User) -> HttpResponse:
    form = PromptForm(posted(request))
    if form.is_valid():
        with shown_in(form), repeats.remembered(request) as is_new:
            if is_new:
                saved_prompts.make(user, **form.cleaned_data)
            return _saved(request)
    return render(request, "settings/prompt.html", {"form": form})


@page()
def edit_prompt(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    own = SavedPrompt.objects.of(user)
    if request.method == "POST" and not own.filter(pk=pk).exists():
        context = {"form": PromptForm(request.POST), "is_gone": True}
        return render(request, "settings/prompt.html", context, status=404)
    prompt = own.find(pk)
    initial = {"name": prompt.name, "text": prompt.text}
    form = PromptForm(posted(request), initial=initial)
    if form.is_valid():
        with shown_in(form):
            saved_prompts.change(user, pk, **form.cleaned_data)
            return _saved(request)
    return render(request, "settings/prompt.html", {"form": form, "prompt": prompt})


@require_POST
@page()
def delete_prompt(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    with repeats.remembered(request) as is_new:
        if is_new:
            saved_prompts.delete(user, pk)
    say_once(request, _("The prompt has been deleted."))
    return redirect("prompts")


def _saved(request: HttpRequest) -> HttpResponse:
    say_once(request, _("The prompt has been saved."))
    return redirect("prompts")
