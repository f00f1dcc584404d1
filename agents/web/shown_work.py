"""Brings what a page shows of a live run's work up to date, a row at a time."""

from collections.abc import Iterable, Iterator
from typing import Any
from uuid import UUID

from agents.models import Step
from agents.runs.rounds import Node
from agents.web.rendering import Viewer, partial_swap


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
