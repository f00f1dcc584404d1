"""Where uploads are kept: in the data folder, or else in PostgreSQL."""

import errno
import math
import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from io import SEEK_CUR, SEEK_END, SEEK_SET, BufferedReader, RawIOBase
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


def file_in_pieces(size: int, piece_at: Callable[[int], bytes], name: str = "") -> "File[Any]":
    """Returns a seekable file, which asks for some bytes from an offset whenever it needs them."""
    file = File(BufferedReader(_Pieces(size, piece_at), PART_BYTES), name)
    file.size = size
    return file


class _Pieces(RawIOBase):
    def __init__(self, size: int, piece_at: Callable[[int], bytes]) -> None:
        self._size, self._piece_at, self._position = size, piece_at, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = SEEK_SET) -> int:
        position = offset + {SEEK_SET: 0, SEEK_CUR: self._position, SEEK_END: self._size}[whence]
        if position < 0:
            raise OSError(errno.EINVAL, "That is before the start of the file")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        piece = self._take(len(buffer))
        buffer[: len(piece)] = piece
        return len(piece)

    def readall(self) -> bytes:
        """The inherited one would ask for a piece again for every few kilobytes."""
        return b"".join(iter(partial(self._take, self._size), b""))

    def _take(self, most: int) -> bytes:
        wanted = min(most, self._size - self._position)
        piece = self._piece_at(self._position)[:wanted] if wanted > 0 else b""
        self._position += len(piece)
        return piece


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
        """Reading it makes queries, so async code does that on one of the database's threads."""
        last = FilePart.objects.filter(name=name).order_by("-number")
        if not (end := last.values_list("number", Length("data")).first()):
            raise _missing(name)
        return file_in_pieces(end[0] * PART_BYTES + end[1], partial(_rest_of_part, name), name)

    @transaction.atomic
    def _save(self, name: str, content: "File[Any]") -> str:
        content.seek(0)
        for number in range(math.ceil(content.size / PART_BYTES) or 1):
            FilePart.objects.create(name=name, number=number, data=content.read(PART_BYTES))
        return name


def _rest_of_part(name: str, offset: int) -> bytes:
    number, start = divmod(offset, PART_BYTES)
    parts = FilePart.objects.filter(name=name, number=number)
    for data in parts.values_list("data", flat=True):
        return bytes(data)[start:]
    raise _missing(name)  # It was deleted while it was open, which must not pass for its end.


def _missing(name: str) -> FileNotFoundError:
    return FileNotFoundError(f"No upload is stored as {name}.")
