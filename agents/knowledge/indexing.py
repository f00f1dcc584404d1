"""Turns uploaded files into passages, and those into vectors. Each stage can be done again."""

from functools import partial
from uuid import UUID

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from agents import db
from agents.documents.bounds import DOCUMENTS, run_reader
from agents.documents.passages import passages_in, unpacked
from agents.errors import Refusal, RunFailure
from agents.knowledge.deleting import delete_documents, remove_some_passages
from agents.knowledge.embedder import (
    Embedder,
    LocalEmbedder,
    embedder_for,
    provider_model_of,
    ready_local_model,
)
from agents.models import Agent, Document, Passage
from agents.models.worded import with_wordings
from agents.wording import Wording

State = Document.State


async def index_pending(worker: UUID) -> None:
    """A document is claimed first, so that no two workers index it.

    Embedding may take hours, so it gives way to any file that has yet to be read.
    """
    free = Document.objects.pending().filter(Q(worker=None) | Q(worker=worker))
    unread, shortest_first = free.exclude(state=State.EMBEDDING), free.order_by("passage_count")
    outdated = await db.read(_lacking_local_vectors)
    if await db.read(outdated.exists):
        await db.write(outdated.update, state=State.EMBEDDING, worker=worker)
    while document := await db.read(lambda: unread.first() or shortest_first.first()):
        if await db.write(free.filter(pk=document.pk, state=document.state).update, worker=worker):
            document.worker = worker
            if document.state == State.EMBEDDING:
                await _embed(document, gives_way_to=unread)
            else:
                await _read(document)


def _lacking_local_vectors() -> QuerySet[Document]:
    """Only the local model embeds unasked, since a provider would be sent the text, and charge."""
    if not (local := ready_local_model()):
        return Document.objects.none()
    whole = Q(embedding_model=local.name, embedded_count__gte=F("passage_count"))
    lacking = Document.objects.filter(~whole, state=State.READY)
    agents = Agent.objects.filter(pk__in=lacking.values("agent"))
    return lacking.filter(agent__in=[agent for agent in agents if not provider_model_of(agent)])


def _claimed(document: Document) -> QuerySet[Document]:
    """Returns the document's row, or none once it has been deleted or taken from this worker."""
    return Document.objects.filter(pk=document.pk, worker=document.worker).select_for_update()


async def _update(document: Document, **fields: object) -> bool:
    return bool(await db.write(_claimed(document).update, **fields))


async def _read(document: Document) -> None:
    await _update(document, state=State.READING, problem="", embedded_count=0, embedding_model="")
    try:
        data = await db.read_slowly(_content, document)
        reader = partial(passages_in, name=document.name)
        cut = await run_reader(reader, data, DOCUMENTS)
    except (Refusal, OSError) as error:
        await _update(document, state=State.FAILED, **with_wordings(problem=str(error)))
        return
    while await db.write(_clear_some, document):
        pass
    await _update(document, notes=cut.notes)
    for batch in cut.batches:
        await db.write(_store, document, batch)
    if not await _update(document, passage_count=cut.count, read_at=timezone.now()):
        return
    older = Document.objects.filter(
        agent=document.agent_id, name=document.name, created_at__lt=document.created_at
    )
    await delete_documents(older)
    await _update(document, state=State.EMBEDDING)


def _content(document: Document) -> bytes:
    with document.file.open("rb") as file:
        return bytes(file.read())


@transaction.atomic
def _clear_some(document: Document) -> int:
    return remove_some_passages(document.pk) if _claimed(document) else 0


@transaction.atomic
def _store(document: Document, batch: bytes) -> None:
    if _claimed(document):
        Passage.objects.bulk_create(
            Passage(document=document, text=text, terms=terms) for text, terms in unpacked(batch)
        )


async def _embed(document: Document, gives_way_to: QuerySet[Document]) -> None:
    """Carries on from the last passage that has a vector, unless the model has changed."""
    embedder = None
    try:
        while embedder := await db.read(embedder_for, document.agent_id, document.payer_id):
            if document.embedding_model != embedder.model:
                document.embedding_model, document.embedded_count = embedder.model, 0
                await _update(
                    document, embedding_model=embedder.model, embedded_count=0, problem=""
                )
            if not await _embed_some(document, embedder):
                break
            if await db.read(gives_way_to.exists):
                return
    except RunFailure as failure:
        # The local model's fault is no document's: it is shown once, and tried again by itself.
        if not isinstance(embedder, LocalEmbedder):
            problem = Wording("It can be found by its words only. {cause}", cause=failure)
            await _update(document, **with_wordings(problem=problem))
    await _update(document, state=State.READY)


async def _embed_some(document: Document, embedder: Embedder | LocalEmbedder) -> bool:
    """Embeds one batch, and returns whether any passages are left for this worker."""
    ids = document.passages.order_by("pk").values("pk")[document.embedded_count :]
    following = Passage.objects.filter(pk__in=ids[: embedder.batch_size])
    if not (batch := await db.read(list, following.only("text").order_by("pk"))):
        return False
    is_ours = Document.objects.filter(pk=document.pk, worker=document.worker).exists
    vectors = await embedder.vectors([passage.text for passage in batch], is_ours)
    for passage, vector in zip(batch, vectors, strict=True):
        passage.embedding = vector
    document.embedded_count += len(batch)
    is_stored = await db.write(_store_vectors, document, batch)
    return is_stored and document.embedded_count < document.passage_count


@transaction.atomic
def _store_vectors(document: Document, batch: list[Passage]) -> bool:
    if is_ours := _claimed(document).update(embedded_count=document.embedded_count):
        Passage.objects.bulk_update(batch, ["embedding"])
    return bool(is_ours)
