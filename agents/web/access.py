"""Who may call a view, and how it refuses."""

from collections.abc import Awaitable, Callable, Coroutine
from functools import wraps
from typing import Any

from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from agents import db
from agents.callers import require_staff as require_staff
from agents.callers import signed_in_user
from agents.errors import Refusal
from agents.models.sessions import user_of_session as user_of_session
from agents.responses import RefusalResponse

Page = Callable[..., HttpResponseBase]
Action = Callable[..., Awaitable[HttpResponseBase | None]]
AsyncView = Callable[..., Coroutine[Any, Any, HttpResponseBase]]


def page(allow: Callable[[User], bool] = lambda user: True) -> Callable[[Page], Page]:
    """Guards a whole page. The view is passed the user, and a visitor is sent to sign in."""

    def decorate(view: Page) -> Page:
        @never_cache
        @wraps(view)
        def guarded(request: HttpRequest, /, **kwargs: Any) -> HttpResponseBase:
            if not isinstance(request.user, User):
                return redirect_to_login(request.get_full_path())
            if not allow(request.user):
                raise PermissionDenied
            try:
                return view(request, request.user, **kwargs)
            except Refusal as refusal:
                raise Http404(refusal.message) from None

        return guarded

    return decorate


def _for_scripts(*methods: str, is_for_staff: bool = False) -> Callable[[Action], AsyncView]:
    """Guards what a page's script calls. The view is passed the user, and a refusal is JSON.

    A view that returns nothing has made a change, which the page is told to fetch.
    """

    def decorate(view: Action) -> AsyncView:
        @require_http_methods(methods)
        @wraps(view)
        async def guarded(request: HttpRequest, /, **kwargs: Any) -> HttpResponseBase:
            try:
                # request.auser() would keep its connection open for as long as a stream lasts.
                if not (user := await signed_in_user(request)):
                    raise Refusal(
                        401, "not_signed_in", "You were signed out. Reload to sign in again."
                    )
                reply = await view(request, require_staff(user) if is_for_staff else user, **kwargs)
            except (Refusal, *db.EXPLAINED) as error:
                refusal = error if isinstance(error, Refusal) else db.refusal_for(error)
                return RefusalResponse(refusal)
            return reply or HttpResponse(status=204, headers={"HX-Trigger": "conversation:changed"})

        return guarded

    return decorate


action = _for_scripts("POST")
fragment = _for_scripts("GET", "HEAD")
staff_action = _for_scripts("POST", is_for_staff=True)
staff_fragment = _for_scripts("GET", "HEAD", is_for_staff=True)


def is_staff(user: User) -> bool:
    return user.is_staff


def is_superuser(user: User) -> bool:
    return user.is_superuser
