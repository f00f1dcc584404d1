"""What providers and search services share: an address, a key, and the checks on both."""

import re
from urllib.parse import urlsplit

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import models
from django.utils.translation import gettext_lazy as _

from agents.models import encryption
from agents.models.base import UUIDModel

MAX_KEY_LENGTH = 4000


def environment_names_provider() -> bool:
    return bool(settings.OPENAI_BASE_URL or settings.OPENAI_API_KEY)


def validate_api_key(value: str) -> None:
    if not (value.isascii() and value.isprintable()):
        raise ValidationError(_("A key holds only plain ASCII characters. Was it pasted whole?"))


def validate_base_url(value: str) -> None:
    """Unlike Django's URLValidator, this accepts a host such as `ollama` or `my_gpu`."""
    try:
        url = urlsplit(value)
        is_valid = url.scheme in {"http", "https"} and url.hostname and url.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or " " in value or not value.isprintable():
        raise ValidationError(_("Enter an address such as http://localhost:11434/v1."))
    if re.search("key|token|secret|sig", url.query, re.IGNORECASE) or url.username or url.password:
        raise ValidationError(_("Put the key in its own field, where it is stored encrypted."))


class KeyedService(UUIDModel):
    """A server that is called at an address, with a key that is stored encrypted."""

    base_url = models.CharField("address", max_length=500, validators=[validate_base_url])
    encrypted_key = models.TextField(blank=True, editable=False)

    class Meta:
        abstract = True

    @property
    def api_key(self) -> str:
        return encryption.decrypt(self.encrypted_key)

    def set_api_key(self, key: str) -> None:
        self.encrypted_key = encryption.encrypt(key)
