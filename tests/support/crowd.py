"""Many agents and chats for one person, stored quickly."""

from datetime import timedelta

from django.utils import timezone

from agents.models import Agent, Conversation, Project


def store_agents(count, first=0):
    agents = (Agent(id=f"a{n}", name=f"Agent {n}") for n in range(first, first + count))
    return Agent.objects.bulk_create(agents)


def store_crowd(owner, agents, chats, projects=0):
    """There is a chat for each hour, and every other one is in a project."""
    team, now = store_agents(agents, Agent.objects.count()), timezone.now()
    homes = Project.objects.bulk_create(
        Project(owner=owner, name=f"Project {n}") for n in range(projects)
    )
    return Conversation.objects.bulk_create(
        Conversation(
            owner=owner,
            agent=team[n % agents],
            project=homes[n // 2 % projects] if homes and n % 2 else None,
            title=f"Chat {n}",
            updated_at=now - timedelta(hours=n),
        )
        for n in range(chats)
    )
