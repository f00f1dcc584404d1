"""What every new run must pass, and how it then joins its conversation."""

from abc import ABC, abstractmethod
from collections.abc import Sized
from dataclasses import dataclass, field
from decimal import Decimal
from uuid import UUID

from django.contrib.auth.models import User
from django.utils import timezone

from agents.errors import Refusal
from agents.llm.window import estimate_tokens
from agents.models import Conversation, Message, Run, Step, Token
from agents.models.agent import refuse_if_retired
from agents.models.conversation import lock_conversation
from agents.models.provider import cost_at
from agents.runs.attaching import MAX_PER_MESSAGE
from agents.runs.choosing import NO_PICK, Pick, choose
from agents.runs.limits import NOTHING, Limit, Spend, first_met, standing_of
from agents.runs.own_rules import refuse_if_model_is_closed
from agents.runs.pause import is_paused
from agents.runs.text import title_from
from agents.runs.token_rules import refuse_unless_allowed, token_behind
from agents.runs.versions import publish_change
from agents.wording import Wording

BUSY = "conversation_busy"


class TitleInTheWay(Refusal):
    """The conversation's live run has answered. The runner ends it, and tries again."""

    def __init__(self, run_id: UUID) -> None:
        super().__init__(409, BUSY, "The chat's title is still being written. Try again shortly.")
        self.run_id = run_id


@dataclass(frozen=True)
class Start(ABC):
    """A way to begin a run: a send, a retry, a continuation, a new version."""

    user: User
    # The token that asks, if any. The run is charged to it, and held to its limits.
    token: Token | None = field(default=None, kw_only=True)
    pick: Pick = field(default=NO_PICK, kw_only=True)
    # Whether the run is to go on by itself after a shutdown or a lost worker.
    resumable: bool = field(default=False, kw_only=True)

    @abstractmethod
    def accept(self, worker: UUID) -> Run:
        """Stores the run in one transaction, as queued under this worker or as held.

        A queued run comes with all that its job needs: its agent, conversation and user.
        """

    def earlier_run(self) -> Run | None:
        """The run that this same request has already started, if it can be known again."""
        return None


def refuse_unless_free_to_spend(
    user: User, run: Run | None = None, token: Token | None = None
) -> None:
    if not user.is_active:
        raise Refusal(401, "not_signed_in", "Your account has been deactivated.")
    if is_paused():
        raise Refusal(503, "paused", "Staff have paused new work. Try again later.")
    if token and (refusal := token.why_unusable()):
        raise refusal
    standing = standing_of(user.pk, token)
    least = _least_prompt(run, standing) if standing and run else NOTHING
    if limit := first_met(standing, least):
        is_daily = limit.name.startswith("daily")
        when = Wording("at midnight UTC") if is_daily else Wording("on the 1st, UTC")
        used_up = Wording(
            "You have used up {limit}. It starts afresh {when}.", limit=limit, when=when
        )
        if limit.group:
            used_up = Wording(
                "Your group has used up {limit}. It starts afresh {when}.", limit=limit, when=when
            )
        too_much = Wording(
            "This would not fit in {limit}. It starts afresh {when}.", limit=limit, when=when
        )
        raise Refusal(
            429, "budget_exceeded", too_much if limit.left_after(NOTHING) > 0 else used_up
        )


def _least_prompt(run: Run, limits: list[Limit]) -> Spend:
    """Estimates the least that a question costs: itself, and all that the last call held."""
    agent, question = run.agent, run.question
    before = Step.objects.filter(message=question.parent_id)
    earlier = before.first() if question.parent_id else None
    texts = [question.text, *([] if earlier else [agent.instructions])]
    tokens = estimate_tokens({"role": "user", "content": text} for text in texts if text)
    tokens += earlier.tokens if earlier else 0
    if run.client_prompt:  # Its history and its tools' results are in neither of those.
        tokens = max(tokens, run.client_prompt.least_tokens)
    if not any(limit.is_of_cost for limit in limits):  # A price takes the writer time to find.
        return Spend(tokens)
    provider, model = run.model_for(agent)
    cost = provider and cost_at(*provider.prices_of(model or provider.usual_model), tokens, 0)
    return Spend(tokens, cost or Decimal())


def check_file_count(attachments: Sized) -> None:
    if len(attachments) > MAX_PER_MESSAGE:
        raise Refusal(413, "too_large", "A message can have {limit} files.", limit=MAX_PER_MESSAGE)


def busy() -> Refusal:
    return Refusal(409, BUSY, "An answer is still being written. Stop it, or wait for it.")


def refuse_if_busy(conversation: Conversation) -> None:
    if live := conversation.runs.live().first():
        raise TitleInTheWay(live.pk) if live.is_answered else busy()


def locked_run(user: User, run_id: object) -> Run:
    """A run of a conversation in which the user takes part, locked and read afresh."""
    lock_conversation(Run.objects.visible_to(user).find(run_id).conversation_id)
    runs = Run.objects.joined_by(user).select_related("conversation__leaf", "question")
    run = runs.defer("conversation__preamble").find(run_id)
    run.question.conversation = run.conversation
    return run


def is_last_on_thread(run: Run) -> bool:
    leaf = run.conversation.leaf
    return leaf is not None and leaf.run_id == run.pk


def store(run: Run, question: Message, pick: Pick) -> None:
    conversation = question.conversation
    if not conversation.agent.is_usable_by(run.user):
        refuse_if_retired(run.user, conversation.agent_id)
        no_group = Wording("You are in no group that may use this agent.")
        unshared = Wording("This agent is no longer available to you.")
        why = no_group if conversation.agent.is_of_team else unshared
        raise Refusal(403, "agent_not_allowed", why)
    refuse_if_model_is_closed(conversation.agent, run.user)
    choose(run, conversation, pick)
    if question._state.adding and not question.author:
        question.author = run.user.username
    # The two rows refer to each other, which is sound because keys are checked at commit.
    run.conversation, run.agent, run.question = conversation, conversation.agent, question
    run.is_resumable &= not run.agent.is_trial
    if token := token_behind(run):
        refuse_unless_allowed(token, run)
    question.run = run
    run.save()
    question.save()


def enter(run: Run, question: Message, pick: Pick, **changes: object) -> Run:
    """Stores the run, and makes its question the end of the thread."""
    title = question.conversation.title or title_from(question.text)
    changes = {"leaf": question.pk, "title": title, "updated_at": timezone.now(), **changes}
    run.version = publish_change(question.conversation_id, None, **changes)
    store(run, question, pick)
    refuse_unless_free_to_spend(run.user, run, run.token)  # Only now is its model known.
    return run
