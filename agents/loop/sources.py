"""Marks the passages that an answer drew on, among all that the run's tools gave its agents."""

from anyio import from_thread, to_thread

from agents import db
from agents.loop.execution import Execution
from agents.runs.progress import Draft
from agents.runs.rounds import rounds_of
from agents.searching.attribution import Attribution, Offered

# Of the question and of the answer, no more than this is compared.
MAX_LENGTH = 100_000


async def credit_sources(execution: Execution) -> None:
    """The marks are saved with the run's end. A stop leaves the comparing, which then ends too."""
    drafts = list(execution.drafts)
    offered = [(d.step, each) for d in drafts for each in d.step.sources if each.get("passage")]
    if not offered:
        return
    passages = [
        Offered(source["url"].rstrip("/") or source["title"], source["passage"], call.arguments)
        for call, source in offered
    ]
    question = await db.read(lambda: execution.run.question.text[:MAX_LENGTH])
    used = await to_thread.run_sync(_drawn_on, question, drafts, passages, abandon_on_cancel=True)
    for number, (call, source) in enumerate(offered):
        if source.get("is_used", False) != (number in used):
            source["is_used"] = number in used
            execution.mark_unsaved(call)


def _drawn_on(question: str, drafts: list[Draft], passages: list[Offered]) -> set[int]:
    attribution = Attribution(question, passages, from_thread.check_cancelled)
    # In the order of their ends, since one delegate may pass on the report of another.
    reports = [draft.step for draft in drafts if draft.step.delegate_id]
    for call in sorted(reports, key=lambda call: call.ended_at or call.started_at):
        attribution.read_report(call.result)
    # What it wrote before its last call is part of the answer on the page.
    answer = "\n".join(each.text for each in rounds_of(drafts))
    return attribution.drawn_on_by(answer[-MAX_LENGTH:])
