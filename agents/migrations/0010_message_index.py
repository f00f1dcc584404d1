"""The full-text index of messages, built as that of passages is."""

from typing import Any

from django.db import migrations

CREATE = {
    "sqlite": [
        """CREATE VIRTUAL TABLE agents_message_index USING fts5(
            terms, content='agents_messageterms', content_rowid='id',
            tokenize="porter unicode61 remove_diacritics 2 categories 'L* N* M*'"
        )""",
        """CREATE TRIGGER agents_message_indexed AFTER INSERT ON agents_messageterms BEGIN
            INSERT INTO agents_message_index (rowid, terms) VALUES (new.id, new.terms);
        END""",
        """CREATE TRIGGER agents_message_unindexed AFTER DELETE ON agents_messageterms BEGIN
            INSERT INTO agents_message_index (agents_message_index, rowid, terms)
            VALUES ('delete', old.id, old.terms);
        END""",
    ],
    "postgresql": [
        """ALTER TABLE agents_messageterms ADD COLUMN words tsvector
        GENERATED ALWAYS AS (strip(to_tsvector('english', agents_plain_words(terms)))) STORED""",
        "CREATE INDEX agents_message_index ON agents_messageterms USING gin (words)",
    ],
}
DROP = {
    "sqlite": [
        "DROP TRIGGER agents_message_unindexed",
        "DROP TRIGGER agents_message_indexed",
        "DROP TABLE agents_message_index",
    ],
    "postgresql": ["ALTER TABLE agents_messageterms DROP COLUMN words"],
}


def create(apps: Any, schema_editor: Any) -> None:
    for statement in CREATE[schema_editor.connection.vendor]:
        schema_editor.execute(statement, None)


def drop(apps: Any, schema_editor: Any) -> None:
    for statement in DROP[schema_editor.connection.vendor]:
        schema_editor.execute(statement, None)


class Migration(migrations.Migration):
    dependencies = [("agents", "0009_people")]

    operations = [migrations.RunPython(create, drop)]
