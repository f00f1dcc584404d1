"""Adds each document's name to the search terms of its passages."""

from typing import Any

from django.db import migrations
from django.db.models import TextField, Value
from django.db.models.functions import Concat

from agents.searching.terms import terms_of_name


def add_names(apps: Any, schema_editor: Any) -> None:
    for document in apps.get_model("agents", "Document").objects.only("name"):
        name = Value(f" {terms_of_name(document.name)}", TextField())
        document.passages.update(terms=Concat("terms", name))
    if schema_editor.connection.vendor == "sqlite":  # Its triggers do not follow an update.
        schema_editor.execute(
            "INSERT INTO agents_passage_index (agents_passage_index) VALUES ('rebuild')"
        )


class Migration(migrations.Migration):
    dependencies = [("agents", "0018_files")]

    operations = [migrations.RunPython(add_names, migrations.RunPython.noop)]
