"""A thread's workspace: its turns' attachments and changes in order, over its project's files.

Undo and a switch of versions therefore move no bytes. They only alter which changes count.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from uuid import UUID

from django.db.models import F

from agents.models import Attachment, FileChange, Project, Run
from agents.models.workspace import Content
from agents.workspace.paths import folders_of, free_name, name_from


class WorkspaceFile(NamedTuple):
    path: str
    # An attachment's digest is empty until a run has first opened the workspace.
    content: Content
    # Set while the path holds what was attached, whose text and notes then apply.
    attachment: Attachment | None = None

    @property
    def size(self) -> int:
        return self.content.size

    @property
    def is_of_project(self) -> bool:
        return bool(self.attachment and self.attachment.project_id)


@dataclass
class Listing:
    files: dict[str, WorkspaceFile] = field(default_factory=dict)
    # Each question's attachments, by its run. A `name` here is the path that it was given.
    attached: dict[UUID, list[Attachment]] = field(default_factory=dict)
    # The turn that first had each path.
    origins: dict[str, UUID] = field(default_factory=dict)
    # The runs of each turn whose changes have been undone.
    undone: dict[UUID, list["ChangingRun"]] = field(default_factory=dict)
    # The project's files, whatever the chat has done to them. A `name` here is its path too.
    of_project: list[Attachment] = field(default_factory=list)


def listing_of(
    conversation_id: UUID, thread: Sequence[UUID], project: Project | None = None
) -> Listing:
    """The thread is the ids of its turns' runs, oldest first.

    The project is the chat's, if whoever is to have these files may use it.
    """
    attached, listing = _attachments_by_run(conversation_id), Listing()
    changes = ThreadChanges(conversation_id)
    # The names that undone runs used stay taken, so that an undo renames no attachment.
    taken: set[str] = set()
    for run_id in thread:
        for file in attached.get(run_id, ()):
            file.name = free_name(name_from(file.name), taken)
            taken.add(file.name.casefold())
            content = Content(file.digest, file.size)
            listing.files[file.name] = WorkspaceFile(file.name, content, file)
            listing.attached.setdefault(run_id, []).append(file)
            listing.origins[file.name] = run_id
        for run in changes.runs_of_turn(run_id):
            taken.update(path.partition("/")[0].casefold() for path in run.contents)
            if run.is_undone:
                listing.undone.setdefault(run_id, []).append(run)
            else:
                _apply(run.contents, listing.files)
                listing.origins |= {p: run_id for p in run.contents if p not in listing.origins}
    # An undo on another thread may have brought a file back where this one has a folder.
    for folder in {folder for path in listing.files for folder in folders_of(path)}:
        listing.files.pop(folder, None)
    if project:
        _lay_under(listing, conversation_id, project)
    return listing


def _lay_under(listing: Listing, conversation_id: UUID, project: Project) -> None:
    """The chat's own files keep their names, so its record holds in any project, and in none."""
    if not (files := list(Attachment.objects.filter(project=project).measured())):
        return
    changes = FileChange.objects.filter(
        run__conversation=conversation_id, digest_before__in=[file.digest for file in files]
    )
    edits = set(changes.order_by().values_list("path", "digest_before"))
    attached = {file.name for each in listing.attached.values() for file in each}
    edits = {(path, digest) for path, digest in edits if path not in attached}
    own = {path.partition("/")[0].casefold() for path in listing.origins}
    given: set[str] = set()
    for file in files:
        # Where the chat has changed or deleted this very file, that stands in its place.
        edited = {path.casefold() for path, digest in edits if digest == file.digest}
        file.name = free_name(name_from(file.name), (own - edited) | given)
        given.add(file.name.casefold())
        listing.of_project.append(file)
        if file.name not in listing.origins:
            content = Content(file.digest, file.size)
            listing.files[file.name] = WorkspaceFile(file.name, content, file)


class ChangingRun(NamedTuple):
    id: UUID
    is_undone: bool
    # This is what the run left at each path that it changed, or None where it deleted the file.
    contents: dict[str, Content | None]


class ThreadChanges:
    """The changes of all of a chat's runs, read in two queries, or in one if there are none."""

    def __init__(self, conversation_id: UUID) -> None:
        self._contents: dict[UUID, dict[str, Content | None]] = defaultdict(dict)
        rows = FileChange.objects.filter(run__conversation=conversation_id).order_by()
        for run_id, path, digest, size in rows.values_list(
            "run", "path", "digest_after", "size_after"
        ):
            self._contents[run_id][path] = Content(digest, size) if digest else None
        runs = Run.objects.filter(conversation=conversation_id)
        states = list(runs.values_list("pk", "continues_id", "is_undone")) if self._contents else []
        self._continued = {pk: earlier for pk, earlier, _ in states}
        self._undone = {pk for pk, _, is_undone in states if is_undone}

    def runs_of_turn(self, latest: UUID) -> Iterator[ChangingRun]:
        """Yields the runs that changed files, oldest first. A retried run is no part of a turn."""
        chain = [latest]
        while earlier := self._continued.get(chain[-1]):
            chain.append(earlier)
        for pk in reversed(chain):
            if pk in self._contents:
                yield ChangingRun(pk, pk in self._undone, self._contents[pk])


def _apply(contents: dict[str, Content | None], files: dict[str, WorkspaceFile]) -> None:
    for path, content in contents.items():
        if content:
            files[path] = WorkspaceFile(path, content)
        else:
            files.pop(path, None)


def _attachments_by_run(conversation_id: UUID) -> dict[UUID, list[Attachment]]:
    sent = Attachment.objects.filter(message__conversation=conversation_id).measured()
    by_run = defaultdict(list)
    for file in sent.annotate(run_id=F("message__run")):
        by_run[file.run_id].append(file)  # type: ignore[attr-defined]
    return by_run
