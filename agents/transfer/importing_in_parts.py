"""An import from the page: its file comes in parts, and it goes on without the page.

All its state is in the database, so any worker takes the next part, or takes over from a lost one.
"""

import shutil
import time
from tempfile import TemporaryFile, gettempdir
from uuid import UUID

from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.db import transaction
from django.utils import timezone

from agents import db
from agents.errors import Refusal
from agents.models import Import, ImportPart
from agents.models.base import take_turn
from agents.models.storage import require_room
from agents.runner import workers
from agents.runner.consumer import Runner
from agents.transfer import limits
from agents.transfer.background import detach, in_own_process
from agents.transfer.chat_by_chat import move_in, refusing_on_failure
from agents.transfer.limits import BadFile, at_most
from agents.transfer.outcome import Outcome
from agents.transfer.rows import Importer
from agents.transfer.unpacking import Upload
from agents.wording import Wording

PART_BYTES = 4 * 2**20
# Progress is saved after each chat that stored something, and otherwise this often.
PROGRESS_SECONDS = 0.5

State = Import.State

# These are the imports that this process is carrying out.
_at_work: set[UUID] = set()


def latest(user: User) -> Import | None:
    return Import.objects.filter(user=user).first()


@transaction.atomic
def begin(user: User, name: str, size: int, stamp: str, agent_id: str) -> Import:
    """Returns the person's unfinished import of this same file, or else a new one."""
    if not size:
        raise BadFile("{name} is empty.", name=Wording("The file"))
    at_most(limits.MAX_FILE_BYTES, size, "bytes")
    Importer.of(user, agent_id)
    take_turn(f"import of {user.pk}")
    file = {"name": name, "size": size, "stamp": stamp}
    unfinished = Import.objects.filter(user=user).unfinished()
    if same := unfinished.filter(**file).first():
        unfinished.filter(state=State.SENDING).update(agent_id=agent_id)
        return same
    if unfinished.filter(state=State.IMPORTING).exists():
        raise Refusal(409, "import_running", "Another file is being imported. Wait, or cancel it.")
    require_room(size, gettempdir())
    unfinished.update(state=State.CANCELLED)
    return Import.objects.create(user=user, agent_id=agent_id, **file)


def add_part(user: User, import_id: object, offset: int, data: bytes) -> Import:
    """A part that is not the next one is ignored: the sender goes by `received`."""
    job = Import.objects.filter(user=user).find(import_id)
    if job.state != State.SENDING or offset != job.received:
        return job
    if len(data) != min(PART_BYTES, job.size - offset):
        raise Refusal(422, "invalid_request", "The part is not of the size that was agreed.")
    state = State.IMPORTING if offset + len(data) == job.size else State.SENDING
    sending = Import.objects.filter(pk=job.pk, state=State.SENDING, received=offset)
    part, is_kept = ImportPart(job=job, offset=offset), False
    part.file.save("part", ContentFile(data), save=False)
    try:
        with transaction.atomic():
            if sending.update(received=offset + len(data), state=state, updated_at=timezone.now()):
                part.save()
                is_kept = True
    finally:
        if not is_kept:
            part.file.delete(save=False)
    job.refresh_from_db()
    return job


def cancel(user: User) -> None:
    """The chat that is being stored is finished first, so that none is left half done."""
    unfinished = Import.objects.filter(user=user).unfinished()
    unfinished.update(state=State.CANCELLED, updated_at=timezone.now())


async def resume_imports(runner: Runner) -> None:
    """Takes up the imports that a lost worker, a restart or a restore has left."""
    for job in await db.read(list, Import.objects.filter(state=State.IMPORTING).defer("outcome")):
        await keep_going(job, runner.worker)


async def keep_going(job: Import, worker: UUID) -> None:
    """Carries the import out here, unless a living worker is at it."""
    if job.state != State.IMPORTING or job.pk in _at_work:
        return
    if job.worker and job.worker != worker and not await db.read(workers.lost_among, [job.worker]):
        return
    unclaimed = Import.objects.filter(pk=job.pk, state=State.IMPORTING, worker=job.worker)
    if await db.write(unclaimed.update, worker=worker) and job.pk not in _at_work:
        _at_work.add(job.pk)
        task = detach(_carry_out(job.pk, worker))
        task.add_done_callback(lambda _: _at_work.discard(job.pk))


async def _carry_out(import_id: UUID, worker: UUID) -> None:
    ours = Import.objects.filter(pk=import_id, state=State.IMPORTING, worker=worker)
    try:
        await in_own_process(_import_parts, import_id, worker)
        await db.write(ours.update, state=State.DONE)
    except Refusal as refusal:
        await db.write(ours.update, state=State.FAILED, failure=[Wording(refusal.message)])


def _import_parts(import_id: UUID, worker: UUID) -> None:
    ours = Import.objects.filter(pk=import_id, worker=worker)
    # The file has no name, so the system frees it even if this process is killed.
    with refusing_on_failure(), TemporaryFile() as upload:
        if not (job := ours.filter(state=State.IMPORTING).first()):
            return
        _join_parts(job, upload)
        outcome = Outcome.from_json(job.outcome)
        saved, due = (0, 0), 0.0
        for progress in move_in(upload, Importer.of(job.user, job.agent_id), outcome):
            stored = outcome.imported, outcome.added_messages
            if stored == saved and time.monotonic() < due:
                continue
            saved, due = stored, time.monotonic() + PROGRESS_SECONDS
            ours.update(outcome=outcome.to_json(), progress=progress, updated_at=timezone.now())
            if not ours.filter(state=State.IMPORTING, user__is_active=True).exists():
                ours.unfinished().update(state=State.CANCELLED)
                return
        ours.update(outcome=outcome.to_json())


def _join_parts(job: Import, upload: Upload) -> None:
    require_room(job.size, gettempdir())
    for part in job.parts.order_by("offset"):
        with part.file.open("rb") as file:
            shutil.copyfileobj(file, upload)
