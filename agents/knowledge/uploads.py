"""Takes a document in, to be read afterwards."""

from django.conf import settings
from django.contrib.auth.models import User
from django.core.files.uploadedfile import UploadedFile

from agents.documents.checks import HEAD_BYTES, check_size
from agents.documents.readers import kind_of
from agents.errors import Refusal
from agents.models import Agent, Document
from agents.models.storage import save_with_row

MAX_DOCUMENTS = 1000


def add_document(
    agent: Agent, upload: "UploadedFile | None", payer: User | None = None
) -> Document:
    """A file with the name of an earlier one replaces it, once the new one has been read."""
    if upload is None:
        raise Refusal(422, "invalid_request", "No file was sent.")
    document = Document(agent=agent, name=upload.name or "", payer=payer)
    check_size(upload.size, settings.MAX_UPLOAD_BYTES)
    kind_of(upload.read(HEAD_BYTES), document.name)  # This refuses a file that no reader takes.
    upload.seek(0)
    if agent.documents.count() >= MAX_DOCUMENTS:
        raise Refusal(
            409, "too_many", "An agent may have {limit:,} documents.", limit=MAX_DOCUMENTS
        )
    save_with_row(document.file, document.name, upload)
    return document


def index_again(document: Document, payer: User | None = None) -> None:
    """Queues the document, and takes it from any worker that is indexing it now."""
    document.state = Document.State.WAITING
    Document.objects.filter(pk=document.pk).update(state=document.state, worker=None, payer=payer)
