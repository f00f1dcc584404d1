"""Which tools an agent may have at this step of a run, and which of them must ask first."""

from dataclasses import dataclass
from functools import cached_property

from django.contrib.auth.models import User

from agents.loop.context import AgentContext
from agents.models import Agent, Conversation
from agents.models.tool_names import covers
from agents.runs.open_tools import EVERY_TOOL, OpenTools, tools_open_to
from agents.tools.definition import Tool


@dataclass(frozen=True)
class Equipment:
    agent: Agent
    # The tools that are turned on for the chat. A delegate gets none of them.
    added: list[str]
    # What is open to the sender, and to the maker of a member's agent.
    opened: OpenTools = EVERY_TOOL
    # Whether a member other than the sender wrote its instructions, or those of an agent above it.
    is_led_by_another: bool = False

    @classmethod
    def of(cls, context: AgentContext) -> "Equipment":
        """Reads the database, so that a withdrawal holds from this step on."""
        agent, run = context.agent, context.execution.run
        chat = Conversation.objects.filter(pk=run.conversation_id).values_list("tools", flat=True)
        added = [] if context.parent else chat.first() or []
        opened = EVERY_TOOL
        if added or agent.owner_id:
            for person in User.objects.filter(pk__in=[run.user_id, agent.owner_id]):
                opened &= tools_open_to(person)
        chain = [*context.delegators, agent.pk]
        of_others = Agent.objects.filter(pk__in=chain, owner__isnull=False).exclude(
            owner=run.user_id
        )
        # The team's agents delegate to no member's, so their runs need no query.
        return cls(agent, added, opened, bool(run.agent.owner_id) and of_others.exists())

    @staticmethod
    def is_surely_empty(context: AgentContext) -> bool:
        """Spares a plain chat's first model call a query, since its row was read a moment ago."""
        execution = context.execution
        return not (context.agent.tools or execution.drafts or execution.run.conversation.tools)

    @cached_property
    def withheld(self) -> list[str]:
        return [
            name
            for name in self._wanted
            if self._must_be_open(name) and not self.opened.has_part_of(name)
        ]

    @cached_property
    def names(self) -> list[str]:
        withheld = set(self.withheld)
        return [name for name in self._wanted if name not in withheld]

    def has(self, name: str) -> bool:
        is_wanted = covers(self._wanted, name)
        return is_wanted and (name in self.opened or not self._must_be_open(name))

    def asks(self, name: str, tool: Tool, *, in_senders_account: bool = False) -> bool:
        """A maker cannot allow, on somebody else's behalf, changes in that person's account."""
        guards_account = in_senders_account and self.is_led_by_another
        is_by_members = bool(self.agent.owner_id) or covers(self._added, name)
        return (
            covers(self._approvals, name)
            or ((self.agent.asks_before_acting or guards_account) and not tool.read_only)
            or (is_by_members and self.opened.always_asks(name))
        )

    def _must_be_open(self, name: str) -> bool:
        """Only what staff have given to one of the team's agents needs no opening."""
        return bool(self.agent.owner_id) or not covers(self._own, name)

    # A server may list a thousand tools, and each is looked up in these on the event loop.
    @cached_property
    def _wanted(self) -> dict[str, None]:
        return dict.fromkeys([*self.agent.tools, *self.added])

    @cached_property
    def _own(self) -> set[str]:
        return set(self.agent.tools)

    @cached_property
    def _added(self) -> set[str]:
        return set(self.added)

    @cached_property
    def _approvals(self) -> set[str]:
        return set(self.agent.approvals)
