from agents.models.agent import Agent, Partial
from agents.models.agent_pin import AgentPin
from agents.models.attachment import Attachment, ScaledImage, TextPart
from agents.models.attempts import Attempts
from agents.models.audit import AuditEntry
from agents.models.block import Block
from agents.models.connection import Connection, SignInRecord
from agents.models.conversation import Conversation, Message, MessageTerms
from agents.models.document import Document, Passage
from agents.models.exchange import ClientText, Exchange
from agents.models.importing import Import, ImportNotice, ImportPart
from agents.models.install import Install, Worker
from agents.models.invite import Invite
from agents.models.member_limits import MemberLimits
from agents.models.membership import Filing, GroupShare, Member
from agents.models.notification import Delivery, Notification, NotificationSettings
from agents.models.open_tool import OpenTool
from agents.models.piece import Piece
from agents.models.profile import Profile
from agents.models.project import Project, ProjectMember
from agents.models.provider import Provider
from agents.models.provider_model import Effort, ProviderModel
from agents.models.run import Run
from agents.models.saved_prompt import SavedPrompt
from agents.models.spending import Allowance, Charge, GroupAllowance
from agents.models.step import Step
from agents.models.stop import Phase, Stop
from agents.models.storage import FilePart
from agents.models.ticket import Ticket
from agents.models.token import Token
from agents.models.tool_servers import McpServer, SearchService
from agents.models.users import DeletedPerson
from agents.models.workspace import Blob, FileChange

__all__ = [
    "Agent",
    "AgentPin",
    "Allowance",
    "Attachment",
    "Attempts",
    "AuditEntry",
    "Blob",
    "Block",
    "Charge",
    "ClientText",
    "Connection",
    "Conversation",
    "DeletedPerson",
    "Delivery",
    "Document",
    "Effort",
    "Exchange",
    "FileChange",
    "FilePart",
    "Filing",
    "GroupAllowance",
    "GroupShare",
    "Import",
    "ImportNotice",
    "ImportPart",
    "Install",
    "Invite",
    "McpServer",
    "Member",
    "MemberLimits",
    "Message",
    "MessageTerms",
    "Notification",
    "NotificationSettings",
    "OpenTool",
    "Partial",
    "Passage",
    "Phase",
    "Piece",
    "Profile",
    "Project",
    "ProjectMember",
    "Provider",
    "ProviderModel",
    "Run",
    "SavedPrompt",
    "ScaledImage",
    "SearchService",
    "SignInRecord",
    "Step",
    "Stop",
    "TextPart",
    "Ticket",
    "Token",
    "Worker",
]
