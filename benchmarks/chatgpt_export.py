"""Makes a heavy user's ChatGPT export: numbered parts of chats, among far more media."""

import json
import random
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import IO, Any
from uuid import uuid4
from zipfile import ZIP_DEFLATED, ZipFile

TURNS_EACH = 12
CHATS_A_PART = 100
PICTURE_BYTES = 2_000_000

_WORDS = ["".join(random.choices("etaoinshrdlu", k=random.randint(2, 9))) for _ in range(5000)]


def make_export(path: Path, media_bytes: int, chat_bytes: int, *, is_nested: bool) -> int:
    """Returns how many chats it holds. A nested one is as OpenAI's privacy portal packs it."""
    if not is_nested:
        with path.open("wb") as file:
            return _fill(file, media_bytes, chat_bytes)
    name = "User Online Activity/Conversations__a-chatgpt-0001.zip"
    with (
        ZipFile(path, "w", ZIP_DEFLATED, compresslevel=0) as outer,
        outer.open(name, "w", force_zip64=True) as inner,
    ):
        return _fill(inner, media_bytes, chat_bytes)


def _fill(file: IO[bytes], media_bytes: int, chat_bytes: int) -> int:
    picture, chats, count = random.randbytes(PICTURE_BYTES), _chats(chat_bytes), 0
    with ZipFile(file, "w") as archive:
        # The chats come last, where past 4 GiB only ZIP64 can point to them.
        for _ in range(media_bytes // PICTURE_BYTES):
            archive.writestr(f"file-{uuid4().hex}.dat", picture)
        while part := list(islice(chats, CHATS_A_PART)):
            name = f"conversations-{count // CHATS_A_PART:03}.json"
            archive.writestr(name, f"[{','.join(part)}]", ZIP_DEFLATED, compresslevel=1)
            count += len(part)
    return count


def _chats(size: int) -> Iterator[str]:
    while size > 0:
        ids = [str(uuid4()) for _ in range(TURNS_EACH * 2)]
        mapping = {
            id: {"id": id, "parent": ids[number - 1] if number else None, "message": _said(number)}
            for number, id in enumerate(ids)
        }
        chat = {"id": ids[0], "title": _words(4), "mapping": mapping, "current_node": ids[-1]}
        size -= len(text := json.dumps(chat))
        yield text


def _said(number: int) -> dict[str, Any]:
    role, words = ("assistant", 450) if number % 2 else ("user", 40)
    return {
        "author": {"role": role, "name": None, "metadata": {}},
        "create_time": 1_700_000_000 + number,
        "content": {"content_type": "text", "parts": [_words(words)]},
        "status": "finished_successfully",
        "metadata": {"model_slug": "gpt-4o", "request_id": uuid4().hex, "citations": []},
        "recipient": "all",
    }


def _words(count: int) -> str:
    return " ".join(random.choices(_WORDS, k=count))
