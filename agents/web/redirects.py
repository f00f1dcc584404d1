"""Sends a browser elsewhere, where an HTTP redirect would not do."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse


def redirect_by_htmx(url_name: str) -> HttpResponse:
    """Moves the whole page, where htmx would follow an HTTP redirect in the background."""
    return HttpResponse(status=204, headers={"HX-Redirect": reverse(url_name)})


def leave_for(request: HttpRequest, url: str, name: str | None) -> HttpResponse:
    """Sends a form's sender to another site, by way of a page that names it.

    The policy's form-action would apply to a redirect, and to wherever that site redirects next.
    """
    response = render(request, "accounts/leaving.html", {"url": url, "name": name})
    response["Refresh"] = f"0; url={url}"
    return response
