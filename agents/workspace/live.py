"""A workspace while a run works in it. All of the run's agents and calls share one."""

import asyncio
import hashlib
import shutil
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Mapping
from contextlib import ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from io import BytesIO
from typing import IO, NamedTuple, Self

import anyio
from django.core.files.storage import default_storage
from django.db import transaction

from agents import db
from agents.cancels import outlast_cancels
from agents.errors import ToolError
from agents.models import Attachment, Blob, Run
from agents.models.workspace import Content
from agents.sizes import MEGABYTE
from agents.workspace import quota, recording
from agents.workspace.contents import open_file, stored_names
from agents.workspace.listing import WorkspaceFile
from agents.workspace.paths import check_path, clashes, some_of


class NewFile(NamedTuple):
    content: Content
    open: Callable[[], IO[bytes]]

    @classmethod
    async def holding(cls, data: bytes) -> Self:
        digest = await asyncio.to_thread(hashlib.sha256, data)
        return cls(Content(digest.hexdigest(), len(data)), partial(BytesIO, data))


# What a call has for each path that it changes. None deletes the file.
Changes = Mapping[str, NewFile | None]


@dataclass(frozen=True)
class Snapshot:
    """The workspace at one moment. A commit makes another, and leaves this as it is."""

    files: Mapping[str, WorkspaceFile] = field(default_factory=dict)
    # Empty folders are not recorded, so they last only as long as the run.
    empty_folders: frozenset[str] = frozenset()
    revision: int = 0
    # The revision at which the run last changed each path.
    changed_at: Mapping[str, int] = field(default_factory=dict)

    def changed_since(self, revision: int) -> list[str]:
        return [path for path, at in self.changed_at.items() if at > revision]

    def after(self, changes: Changes, empty_folders: Collection[str]) -> "Snapshot":
        """Raises ToolError unless the result is one that a folder could hold, within the limits."""
        made = {p: WorkspaceFile(check_path(p), new.content) for p, new in changes.items() if new}
        kept = {path: file for path, file in self.files.items() if path not in changes}
        if in_the_way := clashes(made, kept):
            raise ToolError(f"A file and a folder cannot have one name: {some_of(in_the_way)}.")
        files, revision = kept | made, self.revision + 1
        _check_limits(self.files.values(), files.values())
        still_empty = frozenset(empty_folders).difference(clashes(empty_folders, files))
        changed_at = {**self.changed_at, **dict.fromkeys(changes, revision)}
        return Snapshot(files, still_empty, revision, changed_at)


class Workspace:
    def __init__(self, run: Run, files: Mapping[str, WorkspaceFile] | None = None) -> None:
        self.run = run
        self.now = Snapshot(files or {})
        self._at_start: dict[str, Content] | None = None
        # The lock is first come, first served, so a round's calls take effect in their order.
        self._lock = anyio.Lock()

    async def snapshot(self) -> Snapshot:
        """Waits for the changes that earlier calls have in hand."""
        async with self._lock:
            return self.now

    @asynccontextmanager
    async def held(self) -> AsyncIterator[Snapshot]:
        """Keeps other calls out. Each file whose bytes are stored then has its digest."""
        async with self._lock:
            if self._at_start is None:
                files = {path: await _with_digest(self.run, f) for path, f in self._undigested()}
                self.now = replace(self.now, files={**self.now.files, **files})
                now = {path: file.content for path, file in self.now.files.items()}
                if self.run.was_parked:
                    now = await db.read(recording.before_changes_of, self.run, now)
                self._at_start = now
            yield self.now

    async def read(self, file: WorkspaceFile, size: int = -1) -> bytes:
        def read() -> bytes:
            with _opened(self.run, file) as source:
                return source.read(size)

        return await db.carry(read)

    def copier(self, snapshot: Snapshot) -> Callable[[str, IO[bytes]], Awaitable[None]]:
        """Returns what copies a path's bytes. After a cancel, closing the target ends that."""

        @cache
        def names() -> dict[str, str]:
            digests = {file.content.digest for file in snapshot.files.values()}
            return stored_names(self.run.conversation_id, digests)

        def source_of(file: WorkspaceFile) -> IO[bytes]:
            if file.is_of_project:
                return _opened(self.run, file)
            return default_storage.open(names()[file.content.digest])

        def copy(path: str, target: IO[bytes]) -> None:
            try:
                with source_of(snapshot.files[path]) as source:
                    shutil.copyfileobj(source, target, MEGABYTE)
            except (KeyError, FileNotFoundError):
                raise _missing(path) from None

        return lambda path, target: db.carry(partial(copy, path, target))

    async def store(self, changes: Changes) -> list[Blob]:
        """Stores the contents that the chat lacks. They count for nothing until `commit`.

        That takes in each project's file that is being changed, since the project may lose it.
        """
        replaced = (self.now.files.get(path) for path in changes)
        originals = [file for file in replaced if file and file.is_of_project]
        with ExitStack() as opened:
            files = {new.content.digest: new for new in changes.values() if new}
            for file in originals:
                source = opened.enter_context(await db.carry(partial(_opened, self.run, file)))
                files[file.content.digest] = NewFile(file.content, partial(_itself, source))
            return await self._store(files)

    async def _store(self, files: Mapping[str, NewFile]) -> list[Blob]:
        chat = self.run.conversation
        held = await db.read(stored_names, chat.pk, list(files)) if files else {}
        if not (lacking := [new.content for digest, new in files.items() if digest not in held]):
            return []
        await db.read(quota.check_quota, chat.owner_id, sum(each.size for each in lacking))
        blobs = []
        for start in range(0, len(lacking), recording.BATCH):
            batch = lacking[start : start + recording.BATCH]
            blobs += await db.write(recording.reserve, chat.pk, batch)
        for blob in blobs:
            try:
                with files[blob.digest].open() as source:  # Closing it ends a cancelled store.
                    await db.carry(partial(recording.fill, blob, source))
            except OSError as error:
                raise ToolError(f"The server could not store it: {error.strerror}.") from error
        return blobs

    async def commit(
        self, after: Snapshot, stored: Collection[Blob], alongside: Callable[[], object]
    ) -> bool:
        """Makes `after` the workspace, in one transaction with `alongside`. Call it within `held`.

        Returns False, and changes nothing, if the run is no longer at work. It outlasts any cancel,
        or the next call to hold the workspace would build on files that are about to change.
        """

        def commit() -> bool:
            assert self._at_start is not None
            paths = after.changed_since(self.now.revision)
            changed = {p: after.files[p].content if p in after.files else None for p in paths}
            with transaction.atomic():
                if not recording.record(self.run, self._at_start, changed, stored):
                    return False
                alongside()
            self.now = after  # On the writer's thread, so that no cancel can part it from the rows.
            return True

        return await outlast_cancels(db.write(commit))

    def _undigested(self) -> list[tuple[str, WorkspaceFile]]:
        return [(path, file) for path, file in self.now.files.items() if not file.content.digest]


def _check_limits(before: Collection[WorkspaceFile], after: Collection[WorkspaceFile]) -> None:
    """A workspace that attachments have taken past a limit may still be made smaller."""
    if len(after) > max(len(before), quota.MAX_FILES):
        raise ToolError(f"A workspace holds at most {quota.MAX_FILES:,} files.")
    size_before, size_after = (sum(file.size for file in files) for files in (before, after))
    if size_after > max(size_before, quota.MAX_WORKSPACE_BYTES):
        limit = quota.MAX_WORKSPACE_BYTES // MEGABYTE
        raise ToolError(f"A workspace holds at most {limit:,} MB.")


def _opened(run: Run, file: WorkspaceFile) -> IO[bytes]:
    """An import may have brought an attachment's text without its bytes."""
    if not file.attachment or file.attachment.file:
        with suppress(FileNotFoundError):
            return open_file(run.conversation_id, file)
    raise _missing(file.path)


def _itself(source: IO[bytes]) -> IO[bytes]:
    return source


def _missing(path: str) -> ToolError:
    return ToolError(f"The bytes of {path} are not on this server.")


async def _with_digest(run: Run, file: WorkspaceFile) -> WorkspaceFile:
    def digest_of() -> str:
        with suppress(ToolError), _opened(run, file) as source:
            digest = hashlib.sha256()
            while piece := source.read(MEGABYTE):
                digest.update(piece)
            return digest.hexdigest()
        return ""

    assert file.attachment
    if digest := await db.carry(digest_of):
        await db.write(Attachment.objects.filter(pk=file.attachment.pk).update, digest=digest)
    return file._replace(content=Content(digest, file.size))
