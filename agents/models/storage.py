"""Uploads in PostgreSQL, where every machine finds them and one snapshot holds everything."""

import math
from tempfile import SpooledTemporaryFile
from typing import Any

from django.core.files import File
from django.core.files.storage import Storage
from django.db import models, transaction
from django.db.models.functions import Length

PART_BYTES = 1024 * 1024


class FilePart(models.Model):
    name = models.CharField(max_length=255)
    number = models.PositiveIntegerField()
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name", "number"], name="one_part_a_place")]

    def __str__(self) -> str:
        return f"{self.name}, part {self.number}"


class DatabaseStorage(Storage):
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
        copy = SpooledTemporaryFile(PART_BYTES)  # noqa: SIM115  The caller closes it.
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
