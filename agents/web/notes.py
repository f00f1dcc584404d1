"""What the composer's Add note and the dialog for a redirect post to."""

from uuid import UUID

from django.contrib.auth.models import User
from django.http import HttpRequest

from agents import db
from agents.runs import notes
from agents.web.access import action


@action
async def add_note(request: HttpRequest, user: User, pk: UUID) -> None:
    await db.write(notes.add_note, user, pk, request.POST.get("text", ""))


@action
async def redirect(request: HttpRequest, user: User, pk: UUID, step_id: UUID) -> None:
    text, model = request.POST.get("text", ""), request.POST.get("model") or None
    await db.write(notes.redirect, user, pk, step_id, text, model)
