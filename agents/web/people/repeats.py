"""Recognises a form that is posted again, by a double click, a reload or after a lost reply.

Django masks the CSRF token anew for each page, so only a repeat has the very same fields.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import wraps

from django.contrib.auth import authenticate, login
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.crypto import salted_hmac

from agents.models import Attempts
from agents.models.base import take_turn

REMEMBERED_FOR = timedelta(days=30)


@contextmanager
def remembered(request: HttpRequest) -> Iterator[bool]:
    """Yields whether this post is new, and remembers it if the block's transaction commits."""
    with transaction.atomic():
        take_turn("posts")
        is_new = not was_done(request)
        yield is_new
        if is_new and (key := _key_of(request)):
            expiry = {"expires_at": timezone.now() + REMEMBERED_FOR}
            Attempts.objects.update_or_create(key=key, defaults=expiry)


def was_done(request: HttpRequest) -> bool:
    key = _key_of(request)
    return bool(key) and Attempts.objects.filter(key=key, expires_at__gt=timezone.now()).exists()


def sign_in(request: HttpRequest, username: str, password: str) -> bool:
    """Signs in the sender of a repeat, unless the password has been changed since."""
    if user := authenticate(request, username=username, password=password):
        login(request, user)
    return bool(user)


def signs_newcomer_in(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Lets in whoever repeats the post that made their account, though its link is used up."""

    @wraps(view)
    def forgiving(request: HttpRequest, /, **kwargs: str) -> HttpResponse:
        response = view(request, **kwargs)
        # The view runs first, since the first post may finish while it handles the second.
        if isinstance(response, HttpResponseRedirect) or not was_done(request):
            return response
        username = User.normalize_username(request.POST["username"].strip())
        is_in = sign_in(request, username, request.POST["password1"])
        return redirect("home") if is_in else response

    return forgiving


def _key_of(request: HttpRequest) -> str:
    if "csrfmiddlewaretoken" not in request.POST:
        return ""
    post = f"{request.get_full_path()} {request.POST.urlencode()}"
    return salted_hmac("repeated post", post, algorithm="sha256").hexdigest()
