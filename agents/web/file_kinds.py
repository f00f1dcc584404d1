"""How a page shows a workspace's file, going by its name, and where it fetches the bytes."""

from django.urls import reverse

from agents.chats.file_versions import FileVersion
from agents.chats.uploads import IMAGE_EXTENSIONS
from agents.documents import office
from agents.documents.checks import extension_of
from agents.models import FileChange

MAX_PICTURE_BYTES = 25 * 2**20

_KINDS = {
    **dict.fromkeys(IMAGE_EXTENSIONS, "image"),
    **dict.fromkeys(["pdf", *office.EXTENSIONS], "document"),
    **dict.fromkeys(["csv", "tsv"], "table"),
    **dict.fromkeys(["md", "markdown"], "markdown"),
    **dict.fromkeys(["html", "htm"], "html"),
    **dict.fromkeys(["mmd", "mermaid"], "mermaid"),
    **dict.fromkeys(["zip", "gz", "tar", "parquet", "pkl", "npy", "sqlite", "pyc"], "binary"),
    "svg": "svg",
}


def kind_of(path: str) -> str:
    """A file with an unknown extension is tried as text."""
    return _KINDS.get(extension_of(path), "text")


def may_be_text(path: str) -> bool:
    return kind_of(path) not in {"image", "document", "binary"}


def is_picture(change: FileChange) -> bool:
    return kind_of(change.path) in {"image", "svg"} and 0 < change.size_after <= MAX_PICTURE_BYTES


def address_of_change(change: FileChange, side: str = "") -> str:
    """Links by default to the file as its run left it, or to a deleted file as it was before."""
    side = side or ("after" if change.after else "before")
    digest = change.digest_after if side == "after" else change.digest_before
    # A live run may change a file again, and a page keeps an image for as long as its address.
    address = reverse("api:changed_file", args=[change.run_id, change.path])
    return f"{address}?side={side}&v={digest[:12]}"


def address_of(version: FileVersion) -> str:
    if version.change:
        return address_of_change(version.change, version.side)
    assert version.file.attachment
    return reverse("api:attachment", args=[version.file.attachment.pk])
