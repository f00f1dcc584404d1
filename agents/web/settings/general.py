"""The General page."""

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from agents.web.access import page


@page()
def general(request: HttpRequest, user: User) -> HttpResponse:
    return render(request, "settings/general.html")
