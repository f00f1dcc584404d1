"""Keeps a Wording's template and values beside its English, so that it can be translated later."""

from collections.abc import Collection
from typing import Any, Self

from django.db import models

from agents.wording import Wording


def with_wordings(**fields: Any) -> dict[str, Any]:
    """Completes the arguments of an `update()`. They must hold all of the row's worded fields."""
    worded = {n: v.to_json() for n, v in fields.items() if isinstance(v, Wording) and v.values}
    return fields | {"wordings": worded or None}


class WordingsField(models.JSONField[Any, Any]):
    def pre_save(self, model_instance: models.Model, add: bool) -> Any:
        return with_wordings(**vars(model_instance))["wordings"]


class NotesField(models.JSONField[Any, Any]):
    """A list of sentences, each of which is a Wording when it is loaded."""

    def get_prep_value(self, value: Any) -> Any:
        if isinstance(value, list):
            value = [Wording(note).to_json() for note in value]
        return super().get_prep_value(value)

    def from_db_value(self, value: Any, expression: Any, connection: Any) -> Any:
        stored = super().from_db_value(value, expression, connection)
        return stored and [Wording.from_json(note) for note in stored]


class WordedModel(models.Model):
    """A Wording that is saved in one of its text fields is a Wording again when it is loaded."""

    # By field name. An imported row, or one from an earlier release, has only the English.
    wordings = WordingsField(null=True, editable=False)

    class Meta:
        abstract = True

    @classmethod
    def from_db(cls, db: str | None, field_names: Collection[str], values: Collection[Any]) -> Self:
        row = super().from_db(db, field_names, values)
        loaded = vars(row)
        for name, stored in (loaded.get("wordings") or {}).items():
            # The English is the record: something may have rewritten it alone.
            if (wording := Wording.from_json(stored)) == loaded.get(name):
                setattr(row, name, wording)
        return row
