import io
import random
from base64 import b64decode, b64encode

from PIL import Image


def saved(image, kind="PNG", **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def plain(width, height=10):
    return saved(Image.new("RGB", (width, height), "red"))


def data_url(width):
    return f"data:image/png;base64,{b64encode(plain(width)).decode()}"


def noise(width, height):
    """No format can compress it."""
    return Image.frombytes("RGB", (width, height), random.Random(0).randbytes(width * height * 3))


def opened(data_url):
    head, data = data_url.split(",")
    image = Image.open(io.BytesIO(b64decode(data)))
    assert head == f"data:{image.get_format_mimetype()};base64"
    return image
