"""What the page shows of a run's work, whether it is stored or live."""

from collections.abc import Iterable, Iterator
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User

from agents.connections.notes import servers_to_connect
from agents.models import FileChange, Run, Step
from agents.runs.progress import Draft
from agents.runs.rounds import Node, opening_summaries, rounds_of, written_by
from agents.web.rendering import Viewer, partial_swap
from agents.wording import lines_of

MAX_THUMBNAILS = 3


def work_context(
    run: Run, drafts: list[Draft], user: User, may_steer: bool = False
) -> dict[str, Any]:
    *earlier, last = rounds_of(drafts)
    steps = [draft.step for draft in drafts if not draft.step.is_for_title]
    # Each agent's last, since a later call may have left out more than an earlier one.
    notes = {
        step.agent_id: step.note for step in steps if not (step.is_tool or step.is_for_summary)
    }.values()
    asking = [step for step in steps if step.state == Step.State.AWAITING_APPROVAL]
    has_yet_to_resume = run.is_resumption and all(step.is_inherited for step in steps)
    return {
        "run": run,
        "summaries": opening_summaries(drafts),
        "written_by": written_by(steps),
        "rounds": earlier,
        "has_work": any(map(is_shown_as_work, steps)),
        "text": last.text,
        "all_text": "\n\n".join(each.text for each in (*earlier, last) if each.text.strip()),
        "reasoning": "".join(draft.reasoning for draft in drafts),
        "notes": list(dict.fromkeys(line for note in notes for line in lines_of(note))),
        "to_connect": servers_to_connect(notes) if run.user_id == user.pk else [],
        "thumbnails": _latest_images(run, steps) if run.is_live else [],
        "retries": [step for step in steps if step.retry_at],
        "reading": [step for step in steps if step.reading_percent is not None],
        "approvals": [step for step in asking if not step.decision],
        "awaits_worker": has_yet_to_resume or any(step.decision for step in asking),
        "questions": [step for step in steps if step.question_id],
        "place": min((step.place for step in steps if step.place), default=None),
        "has_open_calls": any(step.is_tool and not step.ended_at for step in steps),
        "may_decide": run.user_id == user.pk,
        "may_steer": may_steer,
    }


def _latest_images(run: Run, steps: list[Step]) -> list[FileChange]:
    """Told from the steps, which a live run has at hand, so that showing them costs no query."""
    made = [image for step in steps if not step.is_inherited for image in step.images]
    digests = {image["path"]: image["digest"] for image in made}
    latest = list(dict.fromkeys(image["path"] for image in reversed(made)))[:MAX_THUMBNAILS]
    return [FileChange(run=run, path=path, digest_after=digests[path]) for path in sorted(latest)]


def was_handed_over(step: Step, run: Run) -> bool:
    """Says whether a restart cut the step off, and left no doubt about it. Nobody stopped it."""
    may_go_on = step.is_tool and not step.delegate_id and step.state == Step.State.UNCONFIRMED
    return run.is_resumption and step.is_inherited and step.was_interrupted and not may_go_on


def is_shown_as_work(step: Step) -> bool:
    has_row = step.is_tool or step.parent_id or step.is_for_summary
    is_waiting = step.retry_at or step.place or step.reading_percent is not None
    return bool(has_row or step.note or step.read_notes or is_waiting)


class ShownWork:
    """Remembers what one page shows of a live run's work, so that it is sent only what changed."""

    def __init__(self, viewer: Viewer) -> None:
        self._viewer = viewer
        self._has_any = False
        self._parts: dict[str, str] = {}
        self._states: dict[UUID, object] = {}
        self._lengths: dict[UUID, int] = {}
        # The calls whose notes from people are shown.
        self._readers: set[UUID] = set()

    def news(self, context: dict[str, Any]) -> dict[str, str]:
        """Either all of the `work`, or `rows`: htmx partials that bring it up to date."""
        had_any, self._has_any = self._has_any, context["has_work"]
        if not self._has_any:
            return {"work": ""}
        changes = list(self._changed_parts(context))
        if had_any:
            return {"rows": "".join([*changes, *self._changed_rounds(context)])}
        self._note(context["summaries"])
        self._note([node for each in context["rounds"] for node in each.rows])
        self._readers = {each.reader.pk for each in context["rounds"] if each.reader}
        return {"work": self._viewer.html("chat/work.html", context)}

    def text_added_to(self, calls: Iterable[Step]) -> dict[str, dict[str, str]]:
        """What is new of `nested` agents' text and of tools' `output`, by the id of each call."""
        added: dict[str, dict[str, str]] = {}
        for call in calls:
            if call.is_tool and call.ended_at:
                continue  # Its output has been abridged, and comes with its row.
            if text := call.live_text[self._lengths[call.pk] :]:
                added.setdefault("output" if call.is_tool else "nested", {})[str(call.pk)] = text
                self._lengths[call.pk] += len(text)
        return added

    def _changed_parts(self, context: dict[str, Any]) -> Iterator[str]:
        for name in ("notes", "thumbnails", "waits"):
            html = self._viewer.html(f"chat/{name}.html", context)
            if html != self._parts.get(name):
                self._parts[name] = html
                yield partial_swap(f"{name}-{context['run'].pk}", "innerMorph", html)

    def _changed_rounds(self, context: dict[str, Any]) -> Iterator[str]:
        opening = f"summaries-{context['run'].pk}"
        yield from self._changed_rows(context["summaries"], opening, context)
        for each in context["rounds"]:
            if each.calls and (first := each.calls[0].step.pk) in self._states:
                yield from self._changed_rows(each.rows, f"round-{first}", context)
            elif not (each.reader and each.reader.pk in self._readers):
                self._note(each.rows)
                self._readers |= {each.reader.pk} if each.reader else set()
                html = self._viewer.html("chat/round.html", context | {"round": each})
                yield partial_swap(f"rounds-{context['run'].pk}", "beforeend", html)

    def _changed_rows(
        self, nodes: list[Node], list_id: str, context: dict[str, Any]
    ) -> Iterator[str]:
        for node in nodes:
            step, shown = node.step, self._states.get(node.step.pk)
            if shown == _state_of(step):
                yield from self._changed_rows(node.children, f"under-{step.pk}", context)
                continue
            self._note([node])
            html = self._viewer.html("chat/step.html", context | {"node": node, "step": step})
            place = (f"row-{step.pk}", "outerMorph") if shown else (list_id, "beforeend")
            yield partial_swap(*place, html)

    def _note(self, nodes: list[Node]) -> None:
        for step in (each.step for node in nodes for each in node.walk()):
            self._states[step.pk], self._lengths[step.pk] = _state_of(step), len(step.live_text)


def _state_of(step: Step) -> tuple[object, ...]:
    """A skipped call is given its result after it has ended."""
    return step.outward_state, step.ended_at and len(step.result)
