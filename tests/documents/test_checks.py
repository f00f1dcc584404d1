import gzip
import io
import sqlite3
import sys
import wave
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
from PIL import Image

from agents.documents.checks import HEAD_BYTES, image_type_of
from agents.documents.readers import kind_of
from agents.errors import Refusal
from tests.support.pdfs import make_pdf
from tests.support.pictures import plain, saved

PICTURE = Image.new("RGB", (9, 9))


def zipped(name):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(name, "x")
    return file.getvalue()


def recording():
    with wave.open(file := io.BytesIO(), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(800))
    return file.getvalue()


def database():
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("create table t (a)")
        return connection.serialize()


REFUSED = {
    "files.zip": (zipped("a.txt"), "Unpack it"),
    "log.gz": (gzip.compress(b"x"), "Unpack it"),
    "report.pages": (zipped("Index/Document.iwa"), "[Ee]xport"),
    "call.wav": (recording(), "sound recording"),
    "misnamed.txt": (recording(), "sound recording"),
    "clip.mp4": (b"\0\0\0\x18ftypmp42\0\0\0\0mp42isom", "video"),
    "photo.heic": (b"\0\0\0\x18ftypheic\0\0\0\0mif1heic", "HEIC format. Save it as JPEG"),
    "scan.tiff": (saved(PICTURE, "TIFF"), "TIFF format"),
    "photo.png": (saved(PICTURE), "Attach it to a message"),
    "python": (Path(sys.executable).read_bytes()[:HEAD_BYTES], "program"),
    "setup.exe": (b"MZ\x90\0\3\0\0\0", "program"),
    "app.db": (database(), "as CSV"),
    "unknown.bin": (bytes(range(256)) * 4, "Save it as PDF or as text"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_file_that_no_reader_takes_is_refused_by_its_first_bytes(name):
    data, words = REFUSED[name]

    with pytest.raises(Refusal, match=words) as refused:
        kind_of(data[:HEAD_BYTES], name)

    assert refused.value.code == "unsupported_file"


@pytest.mark.parametrize(
    ("data", "name", "kind"),
    [
        (make_pdf("x"), "download", "pdf"),
        (make_pdf("x"), "misnamed.txt", "pdf"),
        (zipped("word/document.xml"), "download", "docx"),
        (zipped("docProps/app.xml"), "Book.XLSX", "xlsx"),
        (b"let a = 1", "app.ts", "txt"),
        (b"-----BEGIN", "server.key", "txt"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_bytes_choose_the_reader_and_then_the_name(data, name, kind):
    assert kind_of(data, name) == kind


@pytest.mark.parametrize("kind", ["png", "jpeg", "gif", "webp"])
def test_an_image_is_known_by_its_bytes(kind):
    assert image_type_of(saved(PICTURE, kind)) == f"image/{kind}"


def test_a_small_png_does_not_pass_for_utf_16():
    assert {image_type_of(plain(width)) for width in range(1, 40)} == {"image/png"}


@pytest.mark.parametrize("data", [b"", b"<svg/>", saved(PICTURE, "BMP")], ids=["", "svg", "bmp"])
def test_nothing_else_is_an_image_for_a_provider(data):
    assert image_type_of(data) == ""
