"""Reads what a request has sent: its form, and the numbers, ids and paths in its fields."""

from uuid import UUID

from django.http import HttpRequest, QueryDict
from django.utils.http import url_has_allowed_host_and_scheme


def posted(request: HttpRequest) -> QueryDict | None:
    """Returns the data for a form, which stays unbound unless the request is a POST."""
    return request.POST if request.method == "POST" else None


def number_in(fields: QueryDict, name: str) -> int:
    """Returns 0 unless the field is a whole number of up to nine digits."""
    text = fields.get(name, "")
    return int(text) if text.isdecimal() and len(text) < 10 else 0


def uuid_in(fields: QueryDict, name: str) -> UUID | None:
    try:
        return UUID(fields.get(name, ""))
    except ValueError:
        return None


def local_path_in(fields: QueryDict, name: str) -> str:
    """Returns the field only if it is a path on this site, and so is safe to redirect to."""
    path = fields.get(name, "")
    return path if path.startswith("/") and url_has_allowed_host_and_scheme(path, None) else ""
