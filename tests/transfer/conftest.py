import json

import pytest

from agents.transfer.chat_by_chat import import_file
from agents.transfer.rows import Importer


@pytest.fixture
def save(tmp_path):
    def save(data, name="upload"):
        path = tmp_path / name
        path.write_bytes(data if isinstance(data, bytes) else json.dumps(data).encode())
        return path

    return save


@pytest.fixture
def upload(save, cleanup):
    return lambda data: cleanup.enter_context(save(data).open("rb"))


@pytest.fixture
def load(upload, alice):
    """Imports in this process, which spares the start of a child."""
    return lambda data: import_file(upload(data), Importer.of(alice.user, "assistant"))
