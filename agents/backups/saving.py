"""Writes a backup, from one snapshot of a database that may be in use."""

import logging
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.db.models import FileField, Model

from agents.backups import archive
from agents.errors import Problem
from agents.models.encryption import secret_digest
from agents.workspace.sweeping import no_sweeping
from stopproject.logs import about

logger = logging.getLogger(__name__)


def save_backup(path: Path) -> archive.Manifest:
    """The file appears whole or not at all, and only its owner can read it."""
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.", delete=False) as new:
        try:
            with (
                no_sweeping(),
                ZipFile(new, "w", ZIP_DEFLATED, compresslevel=1) as zipped,
                _snapshot(),
            ):
                manifest = _fill(zipped)
            new.flush()
            os.fsync(new.fileno())
            Path(new.name).replace(path)
        finally:
            Path(new.name).unlink(missing_ok=True)
    return manifest


@contextmanager
def _snapshot() -> Iterator[None]:
    connection.ensure_connection()
    if not settings.USES_POSTGRESQL:
        # The usual IMMEDIATE would shut writers out. Reconnecting restores it.
        connection.transaction_mode = "DEFERRED"  # type: ignore[attr-defined]
    try:
        with transaction.atomic(), connection.cursor() as cursor:
            if settings.USES_POSTGRESQL:
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
                cursor.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
            yield
    finally:
        connection.close()


def _fill(zipped: ZipFile) -> archive.Manifest:
    loader = MigrationLoader(connection)
    applied = sorted(key for key in loader.applied_migrations if key in loader.graph.nodes)
    if not applied:
        raise Problem("no_data", "There is nothing to back up: this install has no database yet.")
    if set(loader.applied_migrations) - set(loader.disk_migrations):
        raise Problem("too_new", "A newer release has used this database. Back it up with that.")
    rows = {}
    for model in archive.models_at(loader, applied):
        _check_secret(model)
        rows[model._meta.label_lower] = _write_table(zipped, model)
        _write_uploads(zipped, model)
    manifest = archive.Manifest(
        product="stopproject", format=archive.FORMAT, migrations=applied, rows=rows
    )
    zipped.writestr(archive.SECRET, settings.SECRET_KEY)
    zipped.writestr(archive.MANIFEST, manifest.model_dump_json(indent=1))
    return manifest


def _check_secret(model: type[Model]) -> None:
    if model._meta.label_lower == "agents.install" and hasattr(model, "secret_digest"):
        served_with = model._base_manager.values_list("secret_digest", flat=True).first()
        if served_with and served_with != secret_digest():
            raise Problem(
                "wrong_secret",
                "The server uses another secret than this command, so the backup's keys would be "
                "unreadable. Give it the server's STOPPROJECT_DATA_DIR or STOPPROJECT_SECRET_KEY.",
            )


def _write_table(zipped: ZipFile, model: type[Model]) -> int:
    count, names = 0, [field.attname for field in model._meta.concrete_fields]
    with zipped.open(archive.table_file(model), "w", force_zip64=True) as table:
        for row in model._base_manager.order_by("pk").values(*names).iterator(chunk_size=100):
            table.write(archive.write_row(row))
            count += 1
    return count


def _write_uploads(zipped: ZipFile, model: type[Model]) -> None:
    rows = model._base_manager.order_by()
    if model._meta.label_lower == "agents.blob":
        # A blob that is not whole is still being written, and nothing uses it.
        rows = rows.filter(is_whole=True)
    for field in (f for f in model._meta.concrete_fields if isinstance(f, FileField)):
        names = rows.values_list(field.attname, flat=True).distinct()
        for name in filter(None, names):
            try:
                upload = default_storage.open(name)
            except FileNotFoundError:
                logger.warning(
                    "upload is gone, and left out", extra=about("upload_missing", name=name)
                )
                continue
            with upload, zipped.open(archive.UPLOADS + name, "w", force_zip64=True) as copy:
                shutil.copyfileobj(upload, copy)
