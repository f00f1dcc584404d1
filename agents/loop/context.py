from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from django.conf import settings
from django.contrib.auth.models import User

from agents.errors import RunFailure
from agents.loop.briefing import briefing_for
from agents.loop.execution import Execution
from agents.loop.files import PromptFiles
from agents.loop.targets import KnownModel, Target, Targets, known_model
from agents.models import Agent, Project, Provider, ProviderModel, Step
from agents.models.client_prompt import ClientPrompt
from agents.models.project import project_for
from agents.runs import choosing, own_rules
from agents.sandbox.folders import Folders
from agents.tools.mcp_servers import McpServers
from agents.workspace import quota


def _working_folders() -> Folders:
    return Folders(Path(settings.DATA_DIR, "working"), quota.MAX_FILES, quota.MAX_WORKSPACE_BYTES)


@dataclass(frozen=True)
class Services:
    """What a process keeps from one run to the next."""

    targets: Targets
    mcp: McpServers
    folders: Folders = field(default_factory=_working_folders)


@dataclass(frozen=True)
class AgentContext:
    """One agent's place in a run."""

    execution: Execution
    services: Services
    agent: Agent
    levels_left: int
    # The provider of the model that was picked, or the agent's own, or else the default one.
    provider: Provider | None = None
    # Empty: the provider's.
    model: str = ""
    # Those of its delegates that the run's sender may use.
    delegates: dict[str, Agent] = field(default_factory=dict)
    # The `delegate` call that it works under, unless it is the run's own agent.
    parent: Step | None = None
    # The ids of the agents above it, from the run's own downwards.
    delegators: tuple[str, ...] = ()
    # How many of the chat's oldest turns were not read, since the window was full without them.
    turns_unread: int = 0
    files: PromptFiles = field(default_factory=PromptFiles)
    # How hard its model is asked to think. Empty: as the model likes.
    effort: str = ""
    # What follows the agent's instructions: who is asking, what they wish for, and the date.
    briefing: str = ""
    # The chat's as the run began, if the sender may use it.
    project: Project | None = None
    # The id of the model that a redirect has given this nested agent.
    redirected_to: str = ""
    # Its model as it was before the run's first step, after which a call may have changed it.
    first_known: KnownModel | None = None

    def read_with(self, agent: Agent, sender: User) -> Self:
        """Reads the agent's model and delegates, and what the sender may use, from the database."""
        run = self.execution.run
        # It is too large for the writer, and a client's own prompt takes its place.
        if "preamble" in run.conversation.get_deferred_fields() and not run.client_prompt:
            run.conversation.refresh_from_db(fields=["preamble"])
        provider, model, row = self._model_of(agent, sender)
        delegates = {} if agent.is_bare else own_rules.delegates_for(agent, sender)
        agent = own_rules.within_limits(agent)
        return replace(
            self,
            agent=agent,
            levels_left=min(self.levels_left, agent.max_depth),
            provider=provider,
            model=model,
            first_known=None if self.execution.drafts else known_model(provider, model, row),
            delegates=delegates,
            effort=self._effort_of(agent),
            briefing=self.briefing or briefing_for(run),
            project=self.project and _still_open(self.project, sender),
        )

    @property
    def client_prompt(self) -> ClientPrompt | None:
        """What a client of /v1 has sent, which is for the run's own agent alone."""
        return None if self.parent else self.execution.run.client_prompt

    async def target(self) -> Target:
        known = None if self.execution.drafts else self.first_known
        return await self.services.targets.at(self.provider, self.model, known)

    def step(self, kind: Step.Kind, name: str, **fields: Any) -> Step:
        return Step(agent=self.agent, parent=self.parent, kind=kind, name=name[:200], **fields)

    def _keeps_own_settings(self, agent: Agent) -> bool:
        """A delegate that staff have given a provider or a model follows no pick."""
        return bool(self.parent and (agent.provider_id or agent.fixes_model))

    def _model_of(
        self, agent: Agent, sender: User
    ) -> tuple[Provider | None, str, ProviderModel | None]:
        """Returns the model's row too, if it was picked."""
        run = self.execution.run
        if self.redirected_to and not agent.fixes_model:
            if picked := choosing.offered_as(sender, self.redirected_to):
                return picked.provider, picked.name, picked
            raise RunFailure("model_not_allowed", choosing.not_offered(self.redirected_to))
        if not run.chosen_model or agent.fixes_model or self._keeps_own_settings(agent):
            if why := own_rules.why_model_is_closed(agent, sender):
                raise RunFailure("model_not_allowed", why)
            return agent.effective_provider, agent.model, None
        just_read = self.client_prompt if not self.execution.drafts else None
        if row := (just_read and just_read.offered) or choosing.offered_row(sender, run):
            return row.provider, row.name, row
        raise RunFailure("model_not_allowed", choosing.not_offered(run.chosen_model))

    def _effort_of(self, agent: Agent) -> str:
        picked = "" if self._keeps_own_settings(agent) else self.execution.run.effort
        return (agent.effort or picked) if self.parent else (picked or agent.effort)


def _still_open(project: Project, sender: User) -> Project:
    """A run that has been given a project's files cannot go on without the right to them."""
    if found := project_for(sender, project.pk):
        return found
    raise RunFailure(
        "project_lost",
        "The chat's project has been deleted, or is no longer shared with the sender. "
        "Retry for an answer without it.",
    )
