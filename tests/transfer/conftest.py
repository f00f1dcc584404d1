import json

import pytest

from agents.errors import Refusal
from agents.transfer.reading import Contents, read_upload
from agents.transfer.rows import Importer
from agents.transfer.writing import store


@pytest.fixture
def read(tmp_path):
    """Checks a file in this process, which spares the start of a child."""

    def read(data, user_id=0):
        upload = tmp_path / "upload"
        upload.write_bytes(data if isinstance(data, bytes) else json.dumps(data).encode())
        importer = Importer(user_id, "alice", frozenset(["assistant"]), "assistant")
        contents = read_upload(upload, tmp_path / "spool", importer)
        if not isinstance(contents, Contents):
            raise Refusal(*contents)
        return contents

    return read


@pytest.fixture
def load(read, alice, tmp_path):
    return lambda data: store(alice.user.pk, read(data, alice.user.pk), tmp_path / "spool")
