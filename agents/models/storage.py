"""Where uploads are kept: in the data folder, or else in PostgreSQL."""

import errno
import math
import shutil
from contextlib import suppress
from io import BytesIO
from typing import Any

from django.conf import settings
from django.core.files import File
from django.core.files.storage import FileSystemStorage, Storage
from django.db import Error, models, transaction
from django.db.models.fields.files import FieldFile
from django.db.models.functions import Length

PART_BYTES = 1024 * 1024
# No upload may take the last of the disk, which SQLite needs to go on saving chats.
SPARE_BYTES = 16 * 1024 * 1024


def require_room(size: int, folder: str = "") -> None:
    folder = folder or str(settings.DATA_DIR)
    if shutil.disk_usage(folder).free < size + SPARE_BYTES:
        raise OSError(errno.ENOSPC, "No space left on its disk", folder)


def save_with_row(file: FieldFile, name: str, content: "File[Any]") -> None:
    """Stores a file and the new row that it belongs to, or neither."""
    file.save(name, content, save=False)
    try:
        file.instance.save()
    except Error:
        with suppress(Error):
            file.delete(save=False)
        raise


class FolderStorage(FileSystemStorage):
    """Stores a file whole or not at all. Django's own leaves what it had written."""

    def _save(self, name: str, content: "File[Any]") -> str:
        require_room(content.size)
        try:
            return str(super()._save(name, content))  # type: ignore[misc]
        except OSError:
            self.delete(name)
            raise


class FilePart(models.Model):
    name = models.CharField(max_length=255)
    number = models.PositiveIntegerField()
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name", "number"], name="one_part_a_place")]

    def __str__(self) -> str:
        return f"{self.name}, part {self.number}"


class DatabaseStorage(Storage):
    """In PostgreSQL every machine finds an upload, and one snapshot holds everything."""

    def exists(self, name: str) -> bool:
        return FilePart.objects.filter(name=name).exists()

    def size(self, name: str) -> int:
        parts = FilePart.objects.filter(name=name)
        return int(parts.aggregate(size=models.Sum(Length("data"), default=0))["size"])

    def delete(self, name: str) -> None:
        FilePart.objects.filter(name=name).delete()

    def _open(self, name: str, mode: str = "rb") -> "File[Any]":
        if not self.exists(name):
            raise FileNotFoundError(f"No upload is stored as {name}.")
        copy = BytesIO()  # In memory, so that an export or a backup needs no room on this disk.
        parts = FilePart.objects.filter(name=name).order_by("number")
        copy.writelines(parts.values_list("data", flat=True).iterator(chunk_size=4))
        copy.seek(0)
        return File(copy, name)

    @transaction.atomic
    def _save(self, name: str, content: "File[Any]") -> str:
        content.seek(0)
        for number in range(math.ceil(content.size / PART_BYTES) or 1):
            FilePart.objects.create(name=name, number=number, data=content.read(PART_BYTES))
        return name
