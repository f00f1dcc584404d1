"""Works out, before anything is written, what a client's request continues and what is new."""

from django.contrib.auth.models import User

from agents.errors import Refusal
from agents.gateway.digests import digest_of
from agents.gateway.ending import Ending
from agents.gateway.matching import Matcher
from agents.gateway.news import News, Sequel
from agents.gateway.replies import whole_text
from agents.gateway.request import ClientRequest
from agents.gateway.restoring import restored
from agents.gateway.storing import ClientAsk
from agents.models import Agent, ProviderModel, Token
from agents.models.agent import BARE_AGENT_ID, usable_agent
from agents.models.client_prompt import ClientPrompt
from agents.runs.choosing import MAX_MODEL_ID_LENGTH, Pick, offered_as

# Only these are stored with the run. The other options can be long, and come with each request.
_SAMPLING = {
    *("temperature", "top_p", "seed", "stop", "max_tokens"),
    *("presence_penalty", "frequency_penalty"),
}


def prepare(token: Token, request: ClientRequest) -> ClientAsk:
    """Reads the database and goes through the history, so that the writer has little to do."""
    agent, offered = find_model(token.user, request.model)
    system = whole_text(each["content"] for each in request.messages if each["role"] == "system")
    messages = [each for each in request.messages if each["role"] != "system"]
    matcher = Matcher(token.pk, messages)
    matches = matcher.matches(request.earlier_run_id)
    last = matches[-1] if matches else None
    ending = Ending.of(messages, last.end if last else 0)
    instructions = whole_text([request.instructions, system])
    news = News.of(instructions, system, messages, ending, last)
    sequel = Sequel.of(last, messages, ending) if last else None
    # A client that names its loops knows best whether a user message is a person's.
    may_go_on = not request.loop_name or messages[-1]["role"] == "tool"
    goes_on = sequel if sequel and sequel.is_same_loop and may_go_on else None
    options = request.options
    prompt = ClientPrompt(
        instructions,
        restored(messages, matches, agent.pk),
        {name: options[name] for name in options if name not in _SAMPLING},
        matcher.digests[-1],
        offered,
    )
    return ClientAsk(
        token.user,
        token=token,
        pick=Pick(request.model if offered else "", request.effort, offered),
        agent=agent,
        prompt=prompt,
        sampling={name: options[name] for name in options if name in _SAMPLING},
        request_digest=digest_of(prompt.history_digest, *news.images),
        news=news,
        sequel=sequel,
        loop_by_history=goes_on.earlier.loop_id if goes_on else None,
        loop_digest=request.loop_name and digest_of(token.pk, request.loop_name),
        twin=None if last else matcher.repeated_opening(news.details_digest),
        history=messages[: ending.question_at],
    )


def find_model(user: User, model: str) -> tuple[Agent, ProviderModel | None]:
    """Returns the agent that answers, and the model too if it is an offered one that was named."""
    message = "No agent or model that you may use has that id. /v1/models lists them."
    if "/" not in model:
        try:
            return usable_agent(user, model), None
        except Refusal as refusal:
            if refusal.code == "agent_retired":
                message = "That agent has been retired. /v1/models lists the others."
    elif len(model) <= MAX_MODEL_ID_LENGTH and (offered := offered_as(user, model)):
        return Agent(pk=BARE_AGENT_ID, name="Model", is_restricted=True), offered
    raise Refusal(404, "model_not_found", message)
