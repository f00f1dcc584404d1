"""The list of pages in the frame of the settings."""

from typing import Any

from django.template import Context
from django.urls import reverse


def settings_link(
    context: Context, url_name: str, label: str, *other_paths: str, is_exact: bool = False
) -> dict[str, Any]:
    """Describes an entry, which is current on its page and, unless it is exact, beneath that."""
    url, path = reverse(url_name), context["request"].path
    is_beneath = any(f"{path}/".startswith(f"{each}/") for each in (url, *other_paths))
    return {"url": url, "label": label, "is_current": path == url if is_exact else is_beneath}
