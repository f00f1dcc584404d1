from decimal import Decimal
from typing import Any, TypeVar
from uuid import UUID, uuid4

from django.core.exceptions import ObjectDoesNotExist, ValidationError
from django.core.validators import BaseValidator, MaxValueValidator, MinValueValidator, slug_re
from django.db import DataError, connection, models
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from agents.errors import not_found

M = TypeVar("M", bound=models.Model)

_ANY_ID: "models.UUIDField[UUID, UUID]" = models.UUIDField()


def between(low: float, high: float) -> list[BaseValidator]:
    return [MinValueValidator(low), MaxValueValidator(high)]


def as_uuid(pk: object, thing: str) -> UUID:
    """Reads an id from outside. A malformed one is a 404, like a hidden row's."""
    try:
        return pk if isinstance(pk, UUID) else UUID(str(pk))
    except ValueError:
        raise not_found(thing) from None


def as_key(pk: object, thing: str) -> str:
    """Reads a slug from outside. A malformed one is a 404, like a hidden row's."""
    if not slug_re.match(str(pk)):
        raise not_found(thing)
    return str(pk)


def for_sql(pk: UUID | None) -> Any:
    """Returns an id as a parameter of raw SQL, which SQLite and PostgreSQL take differently."""
    return _ANY_ID.get_db_prep_value(pk, connection)


def take_turn(name: str) -> None:
    """Holds a lock of this name until the transaction ends. SQLite's writers already take turns."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [name])


class UUIDModel(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)

    class Meta:
        abstract = True


class FindingQuerySet(models.QuerySet[M]):
    def find(self, pk: object) -> M:
        """Gets a row by an id from outside. A malformed id and a hidden row are both a 404."""
        try:
            return self.get(pk=pk)
        except (ObjectDoesNotExist, ValidationError, ValueError, DataError):
            raise not_found(str(self.model._meta.verbose_name)) from None


def price(label: StrOrPromise) -> "models.DecimalField[Decimal | None, Decimal | None]":
    return models.DecimalField(
        label,
        max_digits=12,
        decimal_places=6,
        null=True,
        blank=True,
        validators=[MinValueValidator(0)],
        help_text=_("For a million tokens."),
    )


class Wire(models.TextChoices):
    """The API in which a provider is spoken to."""

    CHAT = "chat", _("Chat completions")
    RESPONSES = "responses", _("OpenAI's Responses")
    MESSAGES = "messages", _("Anthropic's Messages")
