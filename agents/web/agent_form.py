"""The first release had the form here."""

from agents.forms.agent import AgentForm

__all__ = ["AgentForm"]
