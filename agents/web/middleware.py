"""Pages for a failing database or a full disk, and redirects for forms that a script posts."""

from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import render
from django.utils.decorators import async_only_middleware
from django.utils.deprecation import MiddlewareMixin

from agents import db
from stopproject import full_disk
from stopproject.middleware import Handler


class DatabaseErrorPages(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if full_disk.is_cause_of(error):
            return JsonResponse(full_disk.refusal_after(error), status=full_disk.STATUS)
        if not isinstance(error, db.EXPLAINED):
            return None
        refusal = db.refusal_for(error)
        # Without the request, whose user would be read from the database.
        return render(None, "refused.html", {"refusal": refusal}, status=refusal.status)


@async_only_middleware
def redirects_for_scripts(get_response: Handler) -> Handler:
    """Tells secret-forms.js where to go, since following a redirect would use up its messages."""

    async def middleware(request: HttpRequest) -> HttpResponseBase:
        response = await get_response(request)
        if "X-Background-Form" in request.headers and response.status_code in {302, 303}:
            response.status_code = 204
            response["X-Location"] = response["Location"]
        return response

    return middleware
