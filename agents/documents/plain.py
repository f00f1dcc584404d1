"""Reads plain text, which includes source code and CSV."""

import io

import chardet

from agents.documents.reading import BeyondReading, Reading
from agents.wording import Wording

# chardet is this sure only of what a file declares or proves, and never of its statistics.
SURE = 0.8
# chardet also claims to be sure of these, although one NUL in a short file can suggest them.
UNMARKED = {"utf-16-le", "utf-16-be"}
# Files are saved in these today. Adding the encodings of DOS and old Macs makes guesses worse.
ENCODINGS = [
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32", "utf-32-le", "utf-32-be", *UNMARKED),
    *(f"cp{number}" for number in (874, 932, 949, *range(1250, 1259))),
    *("iso8859-1", "koi8-r", "koi8-u", "gb18030", "big5hkscs", "euc_kr", "euc_jis_2004"),
    *("shift_jis_2004", "iso2022_jp_2"),
]


def read_plain(data: bytes, charset: str | None = None) -> Reading:
    """`charset` is the encoding that the sender has declared, if there is one."""
    guess = chardet.detect(
        data,
        include_encodings=ENCODINGS,
        max_bytes=len(data) or 1,
        prefer_superset=True,
    )
    encoding = charset or guess["encoding"] or "utf-8"
    text = io.TextIOWrapper(io.BytesIO(data), encoding, "replace").read().removeprefix("\ufeff")
    if not guess["encoding"] and "\0" in text:
        raise BeyondReading(
            "It is not text: it holds NUL bytes. If it should be, save it as UTF-8."
        )
    notes: list[str] = []
    if not charset and (guess["confidence"] < SURE or encoding in UNMARKED):
        notes.append(
            Wording(
                "Its encoding was guessed to be {encoding}, so some letters and signs may be "
                "wrong. Save it as UTF-8 to be sure.",
                encoding=encoding,
            )
        )
    if lost := text.count("\N{REPLACEMENT CHARACTER}") + text.count("\0"):
        notes.append(Wording("Characters that could not be read, shown as �: {lost:,}.", lost=lost))
    return Reading(text, notes)
