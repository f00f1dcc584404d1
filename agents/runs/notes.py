"""Notes to a live run, and redirects of its nested agents. Each is stored, and then announced."""

from uuid import UUID, uuid4

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from agents.errors import Refusal
from agents.models import Agent, Connection, Run, Step
from agents.models.note import Note
from agents.models.project import project_for
from agents.runs import choosing
from agents.runs.open_tools import tools_open_to
from agents.runs.own_rules import delegates_for
from agents.runs.parking import tell_owner
from agents.runs.resuming import goes_on, is_to_be_resumed, locked_latest, step_of
from agents.runs.text import check_text
from agents.runs.unread import MAX_NOTE_LENGTH, MAX_UNREAD
from agents.wording import Wording


@transaction.atomic
def add_note(user: User, run_id: object, text: str) -> UUID:
    """Returns the id of the run that has it, which may have taken over from the one named."""
    run = locked_latest(user, run_id)
    check_text(text, "The note", MAX_NOTE_LENGTH)
    if not goes_on(run) or run.is_answered:
        message = Wording("That answer is not being written now. Send your note as a message.")
        raise Refusal(409, "not_live", message)
    _refuse_to_lend_rights(user, run, run.agent)
    return _store(user, run, text, None, None)


@transaction.atomic
def redirect(user: User, run_id: object, step_id: object, text: str, model: str | None) -> UUID:
    """With a model, the text may be empty. Returns the run's id, as `add_note` does."""
    run = locked_latest(user, run_id)
    call = step_of(run, step_id)
    check_text(text, "The note", MAX_NOTE_LENGTH, required=not model)
    check_text(model or "", "model", choosing.MAX_MODEL_ID_LENGTH, required=False)
    if not (call.delegate and _is_working(run, call)):
        message = Wording("Only a nested agent that is still working can be redirected.")
        raise Refusal(409, "not_redirectable", message)
    _refuse_to_lend_rights(user, run, call.delegate)
    for person in {user, run.user} if model else ():
        _, name = choosing.find_model(person, call.delegate, model or "")
        model = model if name else ""
    return _store(user, run, text, call.position, model)


def _is_working(run: Run, call: Step) -> bool:
    is_ending = run.wraps_up or call.decision == Step.Decision.SKIPPED
    return goes_on(run) and not is_ending and (not call.ended_at or is_to_be_resumed(run, call))


def _refuse_to_lend_rights(user: User, run: Run, agent: Agent) -> None:
    """A run acts as its sender, so a teammate must not aim it at what is closed to them."""
    if user.pk != run.user_id and _can_do_more(run.user, user, run, agent):
        message = Wording(
            "This answer can use things that are open to {name} and not to you, "
            "so only {name} can add to it.",
            name=run.user.username,
        )
        raise Refusal(403, "not_yours", message)


def _can_do_more(sender: User, other: User, run: Run, agent: Agent) -> bool:
    project_id, open_tools = run.conversation.project_id, tools_open_to(other)
    return bool(
        not agent.is_usable_by(other)
        or Connection.objects.signed_in().filter(user=sender).exists()
        or (project_for(sender, project_id) and not project_for(other, project_id))
        or _agents_reached(agent, sender) - _agents_reached(agent, other)
        or any(
            not open_tools.has_part_of(name)
            for name in (*run.conversation.tools, *(agent.tools if agent.owner_id else ()))
        )
    )


def _agents_reached(agent: Agent, person: User) -> set[str]:
    reached, waiting = {agent.pk}, [agent]
    while waiting:
        delegates = delegates_for(waiting.pop(), person)
        waiting += [each for pk, each in delegates.items() if pk not in reached]
        reached.update(delegates)
    return reached


def _store(user: User, run: Run, text: str, call: int | None, model: str | None) -> UUID:
    """The same words again, as after a lost reply, are not added while the first are unread."""
    unread: list[Note] = run.unread_notes
    said = [(each["author"], each["text"], each["call"], each["model"]) for each in unread]
    if said[-1:] == [(user.username, text, call, model)]:
        return run.pk
    if len(unread) >= MAX_UNREAD:
        message = Wording("An answer can have {limit} notes waiting to be read.", limit=MAX_UNREAD)
        raise Refusal(409, "too_many_notes", message)
    now = timezone.now()
    note = Note(
        id=str(uuid4()),
        author=user.username,
        text=text,
        call=call,
        model=model,
        created_at=now.isoformat(),
    )
    Run.objects.filter(pk=run.pk).update(unread_notes=[*unread, note], watched_at=now)
    tell_owner(run)
    return run.pk
