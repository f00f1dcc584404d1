"""A call of a client's tool is handed to the client, which ends the run after that round."""

from agents.llm.tool_calls import ToolCall
from agents.loop.context import AgentContext
from agents.models import Step

NO_RESULT_YET = "The client has not sent this call's result."


def is_for_client(context: AgentContext, call: ToolCall) -> bool:
    """A bare model's call of a tool that nobody has is the client's to answer too."""
    prompt = context.client_prompt
    return bool(
        prompt and prompt.tools and (context.agent.is_bare or call.name in prompt.tool_names)
    )


def hand_to_client(step: Step) -> None:
    """The step is written as ended, since no task of ours waits for it."""
    step.is_clients, step.state, step.result = True, Step.State.HANDED, NO_RESULT_YET
    step.ended_at = step.started_at
