"""Notes what a run has answered, so that the client's next request can be known by it."""

from collections.abc import Sequence

from agents.gateway.digests import reply_digest
from agents.gateway.replies import handed_calls, whole_text
from agents.gateway.restoring import is_worth_restoring
from agents.models import Exchange, Run
from agents.models.client_prompt import ClientPrompt
from agents.runs.progress import Draft


def note_reply(run: Run, prompt: ClientPrompt, drafts: Sequence[Draft]) -> None:
    steps = [draft.step for draft in drafts if not draft.step.parent_id]
    texts = [draft.settled["text"] for draft in drafts if draft.step.writes_message]
    reply = {
        "role": "assistant",
        "content": whole_text(texts[-1:] if prompt.is_structured else texts),
        "tool_calls": handed_calls(steps),
    }
    Exchange.objects.filter(pk=run.pk).update(
        reply_digest=reply_digest(run.token_id, prompt.history_digest, reply),
        handed=[step.position for step in steps if step.is_clients],
        has_unsent_parts=any(map(is_worth_restoring, steps)),
    )
