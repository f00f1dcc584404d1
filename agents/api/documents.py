"""The files that an agent's `search_knowledge` looks in. For staff, or for the agent's maker."""

from datetime import datetime
from uuid import UUID

from django.http import HttpRequest
from ninja import File, Router, UploadedFile
from pydantic import Field

from agents import db, models
from agents.api.auth import caller
from agents.api.schemas import Schema
from agents.knowledge.deleting import delete_documents
from agents.knowledge.uploads import add_document, index_again
from agents.own import documents as rights
from agents.runner.lifecycle import current_runner

router = Router(tags=["documents"], by_alias=True)


class Document(Schema):
    id: UUID
    agent_id: str
    name: str
    state: models.Document.State
    problem: str = Field(description="Why it failed, or why it can be found only by its words.")
    notes: list[str] = Field(description="What was guessed or left out. The model is told too.")
    passage_count: int
    embedded_count: int
    created_at: datetime


class Documents(Schema):
    documents: list[Document]


@router.get("/agents/{agentId}/documents", response=Documents)
async def list_documents(request: HttpRequest, agentId: str) -> Documents:
    agent = await db.read_slowly(rights.agent_to_list, caller(request), agentId)
    found = await db.read_slowly(list, agent.documents.all())
    return Documents.model_validate({"documents": found})


@router.post("/agents/{agentId}/documents/upload", response={201: Document})
async def upload_document(
    request: HttpRequest, agentId: str, file: File[UploadedFile | None] = None
) -> models.Document:
    """It is read afterwards, and then replaces any earlier one of its name."""
    # A missing file is refused below, and so only once the caller's right has been checked.
    agent = await db.read(rights.agent_to_add_to, caller(request), agentId)
    # On the request's own thread, since copying a large file would hold up the database's writer.
    document = await db.write_apart(add_document, agent, file, caller(request))
    current_runner().uploads.beat()
    return document


@router.post("/documents/{id}/reindex", response={202: Document})
async def reindex_document(request: HttpRequest, id: str) -> models.Document:
    document = await db.read(rights.document_to_index, caller(request), id)
    await db.write(index_again, document, caller(request))
    current_runner().uploads.beat()
    return document


@router.delete("/documents/{id}", response={204: None})
async def delete_document(request: HttpRequest, id: str) -> None:
    document = await db.read(rights.document_to_change, caller(request), id)
    await delete_documents(models.Document.objects.filter(pk=document.pk))
