"""An agent's documents, on its edit page."""

from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.csrf import csrf_exempt

from agents import db
from agents.knowledge.deleting import delete_documents
from agents.knowledge.embedder import local_model, provider_model_of
from agents.knowledge.uploads import add_document, index_again
from agents.local.status import Stage
from agents.models import Agent, Document
from agents.own import documents as rights
from agents.runner.lifecycle import current_runner
from agents.web.access import action, fragment
from agents.web.language import in_language


@fragment
async def listing(request: HttpRequest, user: User, pk: str) -> HttpResponse:
    return await _listing((await db.read_slowly(rights.agent_to_list, user, pk)).pk)


@csrf_exempt  # `action` checks, so that no visitor's file is parsed.
@action
async def upload(request: HttpRequest, user: User, pk: str) -> HttpResponse:
    agent = await db.read(rights.agent_to_add_to, user, pk)
    # Copying a large file would hold up the database's writer, so this request's thread does it.
    await db.write_apart(lambda: add_document(agent, request.FILES.get("file"), user))
    current_runner().uploads.beat()
    return HttpResponse(status=201)


@action
async def reindex(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    document = await db.read(rights.document_to_index, user, pk)
    await db.write(index_again, document, user)
    current_runner().uploads.beat()
    return await _listing(document.agent_id)


@action
async def delete(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    document = await db.read(rights.document_to_change, user, pk)
    await delete_documents(Document.objects.filter(pk=pk))
    return await _listing(document.agent_id)


def documents_context(agent: Agent) -> dict[str, Any]:
    documents, provider_model = list(agent.documents.all()), provider_model_of(agent)
    has_passages = any(document.passage_count for document in documents)
    local = local_model if has_passages and not provider_model else None
    # Documents get their vectors by themselves once the model is here, and the list shows it.
    is_catching_up = (
        local
        and local.status.phase != Stage.FAILED
        and any(d.state == d.State.READY and d.embedding_model != local.name for d in documents)
    )
    return {
        "agent": agent,
        "documents": documents,
        "is_indexing": is_catching_up or any(document.is_pending for document in documents),
        "embedding_model": local.name if local else provider_model,
        "local_embedding": local and local.status,
        "max_upload_bytes": settings.MAX_UPLOAD_BYTES,
    }


async def _listing(agent_id: str) -> HttpResponse:
    def draw() -> HttpResponse:
        context = documents_context(Agent.objects.find(agent_id))
        return render(None, "agents/document_list.html", context)

    return await db.read_slowly(in_language(draw))
