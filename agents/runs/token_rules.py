"""What the token that started a run lets it do. limits.py holds it to the token's allowance."""

from uuid import UUID

from agents.errors import Refusal, RunFailure
from agents.models import Run, Token, statements
from agents.models.token import unknown_token
from agents.wording import Wording


def token_behind(run: Run) -> Token | None:
    try:
        return run.token
    except Token.DoesNotExist:  # A worker of an earlier release has deleted it.
        raise unknown_token() from None


def read_token(token_id: UUID | None) -> Token | None:
    return statements.first(Token, statements.TOKEN_WITH_ID, token_id) if token_id else None


def refuse_unless_allowed(token: Token, run: Run) -> None:
    """The run's agent and its picked model must be on the token's list. Delegates need not be."""
    if refusal := token.why_unusable():
        raise refusal
    if token.allowed_models is not None:
        if not (run.agent.is_bare and run.chosen_model):
            refuse_unless_listed(token, run.agent_id)
        if run.chosen_model:
            refuse_unless_listed(token, run.chosen_model_id)


def refuse_unless_listed(token: Token, model: str) -> None:
    if not token.may_use(model):
        message = Wording("The token “{name}” may not use {model}.", name=str(token), model=model)
        raise Refusal(403, "model_not_allowed", message)


def token_for_call(run: Run) -> Token | None:
    """Reads the run's token again before a model call, and fails the run if it may not go on."""
    if not run.token_id:
        return None
    try:
        if not (token := read_token(run.token_id)):
            raise unknown_token()
        refuse_unless_allowed(token, run)
    except Refusal as refusal:
        raise RunFailure(refusal.code, refusal.message) from None
    return token
