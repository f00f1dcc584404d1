from django.urls import path

from agents.web.settings import general

urlpatterns = [
    path("settings", general.general, name="settings"),
]
