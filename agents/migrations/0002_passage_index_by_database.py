"""Stands in for 0002_passage_index, whose SQL is SQLite's alone. On SQLite it is the same."""

from importlib import import_module
from typing import Any

from django.db import migrations

sqlite = import_module("agents.migrations.0002_passage_index")

CREATE = {
    "sqlite": sqlite.CREATE,
    "postgresql": [
        # Drops accents, and parts words at punctuation rather than keep a URL or path whole.
        r"""CREATE FUNCTION agents_plain_words(text) RETURNS text LANGUAGE sql IMMUTABLE
        RETURN regexp_replace(
            normalize(regexp_replace(normalize($1, NFD), '[\u0300-\u036f]', '', 'g'), NFC),
            '[!-/:-@\[-`{-~\u00a1\u00ab\u00bb\u00bf\u2010-\u205e\u3001-\u3004\u3008-\u3020]', ' ', 'g'
        )""",
        """ALTER TABLE agents_passage ADD COLUMN words tsvector
        GENERATED ALWAYS AS (to_tsvector('english', agents_plain_words(terms))) STORED""",
        "CREATE INDEX agents_passage_index ON agents_passage USING gin (words)",
    ],
}
DROP = {
    "sqlite": sqlite.DROP,
    "postgresql": [
        "ALTER TABLE agents_passage DROP COLUMN words",
        "DROP FUNCTION agents_plain_words",
    ],
}


def create(apps: Any, schema_editor: Any) -> None:
    for statement in CREATE[schema_editor.connection.vendor]:
        schema_editor.execute(statement, None)


def drop(apps: Any, schema_editor: Any) -> None:
    for statement in DROP[schema_editor.connection.vendor]:
        schema_editor.execute(statement, None)


class Migration(migrations.Migration):
    replaces = [("agents", "0002_passage_index")]
    dependencies = [("agents", "0001_initial")]

    operations = [migrations.RunPython(create, drop)]
