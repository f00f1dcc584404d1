from agents.models.agent import Agent, Partial
from agents.models.conversation import Conversation, Message
from agents.models.document import Document, Passage
from agents.models.install import Install, Worker
from agents.models.provider import Provider
from agents.models.run import Run, Step, Stop
from agents.models.storage import FilePart
from agents.models.token import Token
from agents.models.tool_servers import McpServer, SearchService

__all__ = [
    "Agent",
    "Conversation",
    "Document",
    "FilePart",
    "Install",
    "McpServer",
    "Message",
    "Partial",
    "Passage",
    "Provider",
    "Run",
    "SearchService",
    "Step",
    "Stop",
    "Token",
    "Worker",
]
