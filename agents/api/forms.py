"""Puts a JSON body through a page's form, so that both keep the same rules."""

from collections.abc import Container, Iterable
from typing import Any

from django.contrib.auth.models import Group
from django.core.exceptions import NON_FIELD_ERRORS
from django.forms import BaseForm
from pydantic.alias_generators import to_camel

from agents.errors import Refusal


def fill_in(form: BaseForm, changes: dict[str, Any]) -> None:
    """As if a person had opened the page, made these changes and saved it."""
    form.data = {name: form[name].initial for name in form.fields} | changes
    form.is_bound = True
    faults = [
        ("" if name == NON_FIELD_ERRORS else f"{to_camel(name)}: ") + " ".join(map(str, errors))
        for name, errors in form.errors.items()
    ]
    if faults:
        raise Refusal(422, "invalid_request", " ".join(faults[:5]))


def refuse_unknown(field: str, names: Iterable[str], known: Container[str]) -> None:
    if unknown := [name for name in names if name not in known]:
        raise Refusal(
            422, "invalid_request", "{field}: {name} is not known.", field=field, name=unknown[0]
        )


def known_groups(names: list[str]) -> list[Group]:
    groups = Group.objects.in_bulk(names, field_name="name")
    refuse_unknown("groups", names, groups)
    return [*groups.values()]
