"""Loads a backup into an install that has no data. If that fails, it is left with none."""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any
from uuid import uuid4
from zipfile import BadZipFile, ZipFile, ZipInfo

from django.conf import settings
from django.core.exceptions import SuspiciousFileOperation, ValidationError
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DataError, Error, IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model, Q
from django.utils import timezone

from agents.backups import archive
from agents.errors import Problem, describe
from agents.models import Install, Run, Step
from agents.models.encryption import reencrypt, secret_digest
from agents.models.storage import require_room
from agents.runs.handing_over import MAX_WORKERS_LOST

BATCH = 200
_DAMAGE = (
    *(BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, LookupError, ValueError),
    *(TypeError, ValidationError, SuspiciousFileOperation, IntegrityError, DataError),
)


def restore_backup(path: Path, *, keeps_own_secret: bool) -> archive.Manifest:
    """With `keeps_own_secret`, stored keys are encrypted afresh under the secret now in force."""
    try:
        with ZipFile(path) as zipped:
            manifest = _checked_manifest(zipped)
            secret = _read(zipped, archive.SECRET).decode()
            if not settings.USES_POSTGRESQL:
                # Checked first, since on a full disk SQLite could not even be emptied again.
                require_room(sum(map(_size_when_stored, zipped.infolist())))
            models = _build_schema(manifest.migrations)
            try:
                _load_tables(zipped, manifest, models, secret if keeps_own_secret else None)
                call_command("migrate", interactive=False, verbosity=0, skip_checks=True)
                resume_nothing()
                _load_uploads(zipped)
                if keeps_own_secret:
                    Install.objects.update(secret_digest=secret_digest())
                else:
                    _store_secret(secret)
            except BaseException:
                with suppress(*_DAMAGE, OSError, Error):
                    _remove_uploads(zipped)  # Uploads go first, since the rest needs room on disk.
                _drop_schema()
                raise
    except _DAMAGE as error:
        message = f"{path} is damaged, or is no backup of stopproject ({describe(error)[:300]})."
        raise Problem("bad_backup", message) from None
    return manifest


def resume_nothing() -> None:
    """A run that was live has probably gone on since, so it ends as if its worker had been lost."""
    is_waiting = Q(steps__state=Step.State.AWAITING_APPROVAL)
    would_go_on = Run.objects.live().filter(Q(is_resumable=True) | is_waiting)
    would_go_on.update(worker=uuid4(), is_resumable=False, workers_lost=MAX_WORKERS_LOST)


def _size_when_stored(entry: ZipInfo) -> int:
    """Rows are written twice: to SQLite's log, and then to its database."""
    return entry.file_size * (1 if entry.filename.startswith(archive.UPLOADS) else 2)


def _store_secret(secret: str) -> None:
    path = Path(settings.DATA_DIR, "secret.key")
    if settings.USES_POSTGRESQL and secret != settings.SECRET_KEY:
        # The folder's SQLite database, if it has one, needs the secret that it had.
        path.rename(path.with_name(f"secret.key.before-{timezone.now():%Y%m%d%H%M%S}"))
    path.touch(mode=0o600)
    path.write_text(secret)


def _read(zipped: ZipFile, name: str) -> bytes:
    with zipped.open(name) as file:
        return file.read(archive.MAX_MANIFEST_BYTES)


def _checked_manifest(zipped: ZipFile) -> archive.Manifest:
    manifest = archive.Manifest.model_validate_json(_read(zipped, archive.MANIFEST))
    known = MigrationExecutor(connection).loader.graph.nodes
    if manifest.format > archive.FORMAT or not set(manifest.migrations) <= set(known):
        raise Problem("too_new", "A newer release made this backup. Upgrade, and then restore it.")
    if damaged := zipped.testzip():
        raise BadZipFile(f"{damaged} fails its checksum")
    return manifest


def _drop_schema() -> None:
    executor = MigrationExecutor(connection)
    executor.migrate([(app, None) for app in executor.loader.migrated_apps])


def _is_migrated_to(migrations: list[archive.Migration], loader: MigrationLoader) -> bool:
    """A migration that another replaces is recorded as applied, but no backup names it."""
    replaced = {key for each in loader.replacements.values() for key in each.replaces}
    return set(loader.applied_migrations) - replaced == set(migrations)


def _build_schema(migrations: list[archive.Migration]) -> list[type[Model]]:
    executor = MigrationExecutor(connection)
    if _is_migrated_to(migrations, executor.loader):
        # Undoing the migrations and applying them again would take half a minute.
        call_command("flush", interactive=False, verbosity=0, inhibit_post_migrate=True)
        return archive.models_at(executor.loader, migrations)
    _drop_schema()  # An existing schema is empty, and may be newer than the backup's.
    executor = MigrationExecutor(connection)
    plan = executor.migration_plan(executor.loader.graph.leaf_nodes())
    wanted = [(each, back) for each, back in plan if (each.app_label, each.name) in migrations]
    executor.migrate(list(migrations), wanted)
    return archive.models_at(executor.loader, migrations)


@transaction.atomic
def _load_tables(
    zipped: ZipFile, manifest: archive.Manifest, models: list[type[Model]], old_secret: str | None
) -> None:
    """Inserts rows in SQL, since a save would stamp today's date. Foreign keys are checked last."""
    quote = connection.ops.quote_name
    with connection.cursor() as cursor:
        for model in models:
            table, fields = quote(model._meta.db_table), model._meta.concrete_fields
            names = ", ".join(quote(str(field.column)) for field in fields)
            insert = f"INSERT INTO {table} ({names}) VALUES ({', '.join(['%s'] * len(fields))})"  # noqa: S608
            cursor.execute(f"DELETE FROM {table}")  # noqa: S608  The migrations add rows.
            rows, count = _rows(zipped, model, old_secret), 0
            while batch := list(islice(rows, BATCH)):
                cursor.executemany(insert, batch)
                count += len(batch)
            if count != manifest.rows[model._meta.label_lower]:
                raise ValueError(f"{archive.table_file(model)} is incomplete")
        for statement in connection.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)
    connection.check_constraints()


def _rows(zipped: ZipFile, model: type[Model], old_secret: str | None) -> Iterator[list[Any]]:
    fields = model._meta.concrete_fields
    with zipped.open(archive.table_file(model)) as table:
        while line := table.readline(archive.MAX_ROW_BYTES):
            row = archive.read_row(line)
            for name in row:
                if old_secret and name.startswith("encrypted_"):
                    row[name] = reencrypt(row[name], old_secret)
            yield [f.get_db_prep_save(f.to_python(row[f.attname]), connection) for f in fields]


def _uploads_in(zipped: ZipFile) -> Iterator[tuple[str, ZipInfo]]:
    for entry in zipped.infolist():
        name = entry.filename.removeprefix(archive.UPLOADS)
        if name != entry.filename and not entry.is_dir():
            yield name, entry


def _remove_uploads(zipped: ZipFile) -> None:
    for name, _ in _uploads_in(zipped):
        default_storage.delete(name)


def _load_uploads(zipped: ZipFile) -> None:
    _remove_uploads(zipped)  # An attempt that was killed may have left some.
    for name, entry in _uploads_in(zipped):
        with zipped.open(entry) as content:
            upload = File(content)
            upload.size = entry.file_size
            default_storage.save(name, upload)
