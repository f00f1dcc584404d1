"""An index of messages that takes its terms as they are given, on both databases.

It starts empty, and no row is rewritten here: the runner indexes earlier messages again, in
batches. Only rows that name their conversation have been indexed in this way.
"""

from importlib import import_module
from typing import Any

from django.db import migrations

earlier = import_module("agents.migrations.0010_message_index")

CREATE = {
    "sqlite": [
        """CREATE VIRTUAL TABLE agents_message_index USING fts5(
            terms, content='agents_messageterms', content_rowid='id',
            tokenize=ascii, detail=none, columnsize=0
        )""",
        """CREATE TRIGGER agents_message_indexed AFTER INSERT ON agents_messageterms
        WHEN new.conversation_id IS NOT NULL BEGIN
            INSERT INTO agents_message_index (rowid, terms) VALUES (new.id, new.terms);
        END""",
        """CREATE TRIGGER agents_message_unindexed AFTER DELETE ON agents_messageterms
        WHEN old.conversation_id IS NOT NULL BEGIN
            INSERT INTO agents_message_index (agents_message_index, rowid, terms)
            VALUES ('delete', old.id, old.terms);
        END""",
    ],
    # Adding a generated column would rewrite the table under a lock, so a trigger fills this one.
    "postgresql": [
        "ALTER TABLE agents_messageterms ADD COLUMN words tsvector",
        """CREATE FUNCTION agents_index_message() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            NEW.words := array_to_tsvector(string_to_array(NEW.terms, ' '));
            RETURN NEW;
        END $$""",
        """CREATE TRIGGER agents_message_indexed BEFORE INSERT ON agents_messageterms FOR EACH ROW
        WHEN (NEW.conversation_id IS NOT NULL) EXECUTE FUNCTION agents_index_message()""",
        "CREATE INDEX agents_message_index ON agents_messageterms USING gin (words)",
    ],
}
DROP = {
    "sqlite": earlier.DROP["sqlite"],
    "postgresql": ["DROP FUNCTION agents_index_message CASCADE", *earlier.DROP["postgresql"]],
}


def replace(apps: Any, schema_editor: Any) -> None:
    vendor = schema_editor.connection.vendor
    for statement in (*earlier.DROP[vendor], *CREATE[vendor]):
        schema_editor.execute(statement, None)


def put_back(apps: Any, schema_editor: Any) -> None:
    vendor = schema_editor.connection.vendor
    emptied = ["DELETE FROM agents_messageterms", "UPDATE agents_message SET is_indexed = FALSE"]
    for statement in (*DROP[vendor], *emptied, *earlier.CREATE[vendor]):
        schema_editor.execute(statement, None)


class Migration(migrations.Migration):
    dependencies = [("agents", "0019_passage_search")]

    operations = [migrations.RunPython(replace, put_back)]
