from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin

from agents import db


class DatabaseErrorPages(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, db.EXPLAINED):
            return None
        refusal = db.refusal_for(error)
        # Without the request, whose user would be read from the database.
        page = render_to_string("refused.html", {"refusal": refusal})
        return HttpResponse(page, status=refusal.status)
