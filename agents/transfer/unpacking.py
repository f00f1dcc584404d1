"""The JSON files in an upload, which is one itself, or a ZIP that may hold further ZIPs.

static/js/import/slim-zip.js picks from a ZIP by the same rules.
"""

import re
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import SEEK_END, BufferedRandom, BufferedReader
from pathlib import PurePosixPath
from tempfile import TemporaryFile, gettempdir
from typing import IO, Any, NamedTuple
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from agents.models.storage import require_room
from agents.transfer import limits
from agents.transfer.limits import BadFile, ImportBudget, at_most, growth_budget
from agents.wording import Wording

DAMAGED = Wording("The ZIP is damaged or incomplete. Download it again.")
DAMAGE = (BadZipFile, zlib.error, EOFError, NotImplementedError)

_CHATGPT_PART = re.compile(r"conversations(-\d+)?\.json")


Upload = BufferedReader | BufferedRandom


class UnpackedFile(NamedTuple):
    name: str
    file: Upload
    size: int
    # Where it begins and how much it is of the whole upload, as fractions.
    start: float
    share: float

    def progress_at(self, position: int) -> float:
        return self.start + self.share * min(position / max(self.size, 1), 1)


Document = UnpackedFile  # The name that it was released under.


def size_of(upload: Upload) -> int:
    size = upload.seek(0, SEEK_END)
    upload.seek(0)
    return size


def documents_in(upload: Upload) -> Iterator[UnpackedFile]:
    size, found = size_of(upload), False
    if not upload.peek(2).startswith(b"PK"):
        yield UnpackedFile(Wording("The file"), upload, size, 0, 1)
        return
    try:
        for document in _documents_in_zip(upload, growth_budget(size), 1, 0, 1):
            found = True
            yield document
    except (*DAMAGE, ValueError):
        raise BadFile(DAMAGED) from None
    if not found:
        raise BadFile("The ZIP must hold conversations.json, or else just one JSON file.")


def _documents_in_zip(
    file: IO[bytes], budget: ImportBudget, depth: int, start: float, share: float
) -> Iterator[UnpackedFile]:
    at_most(limits.MAX_ZIP_DEPTH, depth, "ZIPs inside one another")
    with ZipFile(file) as archive:
        parts = _parts_of(archive, is_outermost=depth == 1)
        budget.spend(size := sum(part.file_size for part in parts))
        for part in parts:
            own_share = share * part.file_size / max(size, 1)
            with _opened(archive, part) as inner:
                if _name_of(part).endswith(".zip"):
                    # A ZIP is read from its end, and each step back would unpack it again.
                    with _copy_of(inner, part.file_size) as copy:
                        yield from _documents_in_zip(copy, budget, depth + 1, start, own_share)
                else:
                    name = PurePosixPath(part.filename).name
                    yield UnpackedFile(name, inner, part.file_size, start, own_share)
            start += own_share


def _parts_of(archive: ZipFile, *, is_outermost: bool) -> list[ZipInfo]:
    # macOS adds a "._" twin of each file.
    parts = [part for part in archive.infolist() if not _name_of(part).startswith(".")]
    jsons = [part for part in parts if _name_of(part).endswith(".json")]
    zips = [part for part in parts if _name_of(part).endswith(".zip")]
    chosen = (
        [part for part in jsons if _CHATGPT_PART.fullmatch(_name_of(part))]
        # OpenAI's privacy portal puts these beside other ZIPs, which hold only files.
        or [part for part in zips if _name_of(part).startswith("conversations")]
        or (jsons if is_outermost and len(jsons) == 1 and not zips else [])
        or (zips if is_outermost or len(parts) == 1 else [])
    )
    return sorted(chosen, key=lambda part: part.filename)


def _name_of(part: ZipInfo) -> str:
    return PurePosixPath(part.filename.replace("\\", "/")).name.lower()


def _opened(archive: ZipFile, part: ZipInfo) -> Any:
    # Other methods cannot be unpacked a bounded piece at a time.
    if part.flag_bits & 1 or part.compress_type not in {ZIP_STORED, ZIP_DEFLATED}:
        raise BadFile("The ZIP has a password or unusual compression. Send the JSON in it instead.")
    if part.header_offset < 0:
        raise BadFile(DAMAGED)
    return archive.open(part)


@contextmanager
def _copy_of(file: IO[bytes], size: int) -> Iterator[IO[bytes]]:
    require_room(size, gettempdir())
    with TemporaryFile() as copy:
        shutil.copyfileobj(file, copy)
        yield copy
