import html
import re

import pytest
from asgiref.sync import async_to_sync
from django.test import AsyncClient

from tests.support.client import PASSWORD

NEW_PASSWORD = "another long one"


def shown_secret(response):
    return html.unescape(re.search(r'data-copy="(.+?)"', response.text)[1])


class Browser:
    """Asks the app in this process, where a test can change its settings."""

    def __init__(self):
        self.client = AsyncClient()

    def get(self, path, **options):
        return async_to_sync(self.client.get)(path, **options)

    def post(self, path, headers=None, **fields):
        return async_to_sync(self.client.post)(path, fields, headers=headers)

    def post_json(self, path, **fields):
        return async_to_sync(self.client.post)(path, fields, content_type="application/json")

    def sign_in(self, username, password=PASSWORD, path="/login", **options):
        return self.post(path, username=username, password=password, **options)

    @property
    def user_id(self):
        return int(self.client.session.get("_auth_user_id", 0))


@pytest.fixture
def guest(assistant, settings):
    settings.MIDDLEWARE = [name for name in settings.MIDDLEWARE if "servestatic" not in name]
    return Browser()
