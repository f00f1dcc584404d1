"""The storage that PostgreSQL uses. Its queries are the same on SQLite."""

import os
import random

import pytest
from django.core.files.base import ContentFile

from agents.models.storage import PART_BYTES, DatabaseStorage

storage = DatabaseStorage()


@pytest.mark.parametrize("size", [0, 5, PART_BYTES, 2 * PART_BYTES + 7])
def test_a_file_reads_the_same_from_any_place(db, size):
    chance = random.Random(size)
    data = chance.randbytes(size)

    with storage.open(storage.save("a", ContentFile(data))) as file:
        assert (file.size, file.read(), file.read()) == (size, data, b"")
        for _ in range(10):
            start, length = chance.randint(0, size + 1), chance.randint(0, size + 1)
            file.seek(start)
            assert file.read(length) == data[start : start + length]
        assert file.seek(0, os.SEEK_END) == size


def test_only_the_parts_that_are_read_are_loaded(db, django_assert_num_queries):
    name = storage.save("a", ContentFile(bytes(3 * PART_BYTES) + b"end"))

    with django_assert_num_queries(2), storage.open(name) as file:
        file.seek(-3, os.SEEK_END)
        assert file.read(1) + file.read() == b"end"


def test_a_file_that_is_deleted_while_open_does_not_pass_for_a_shorter_one(db):
    with storage.open(storage.save("a", ContentFile(bytes(PART_BYTES + 1)))) as file:
        file.read(1)
        storage.delete("a")

        with pytest.raises(FileNotFoundError):
            file.read()
    with pytest.raises(FileNotFoundError):
        storage.open("a")
