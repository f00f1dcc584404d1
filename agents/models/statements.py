"""Named SQL for the reads that come before every first token, or before a Stop.

The ORM takes several times longer to write one of these than the database takes to run it.
Who may use a chat, an agent or a model is left to the querysets.
"""

from collections.abc import Sized
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db import connection

from agents.models.base import M, for_sql

TOKEN_WITH_DIGEST = "SELECT * FROM agents_token WHERE digest = %s"  # noqa: S105
TOKEN_WITH_ID = "SELECT * FROM agents_token WHERE id = %s"  # noqa: S105
USER_WITH_ID = "SELECT * FROM auth_user WHERE id = %s"
PROVIDER_WITH_ID = "SELECT * FROM agents_provider WHERE id = %s"
INSTALL_IF_PAUSED = "SELECT id FROM agents_install WHERE is_paused"
BLOCK_OF_LOOP = "SELECT * FROM agents_block WHERE loop_id = %s"

# Either name in an id of the API may hold a slash.
MODELS_WITH_ID = """
    SELECT model.* FROM agents_providermodel model
    JOIN agents_provider provider ON provider.id = model.provider_id
    WHERE provider.name || '/' || model.name = %s ORDER BY model.name
"""

# There is a row for each member and group that it is shared with.
CHAT_WITH_SHARES = """
    SELECT version, title, updated_at, owner_id, deleted_at,
        member.user_id, share.group_id
    FROM agents_conversation chat
    LEFT JOIN agents_member member ON member.conversation_id = chat.id
    LEFT JOIN agents_groupshare share ON share.conversation_id = chat.id
    WHERE chat.id = %s
"""

FIRST_OF_NAMED_LOOP = """
    SELECT run.id, run.loop_id, run.conversation_id FROM agents_exchange exchange
    JOIN agents_run run ON run.id = exchange.run_id
    WHERE exchange.loop_digest = %s ORDER BY exchange.created_at LIMIT 1
"""

# IS TRUE keeps SQLite from going through all of the token's runs.
EXCHANGES = """
    SELECT run_id, history_digest, reply_digest, handed, has_unsent_parts, system_pieces,
        run.conversation_id, run.agent_id, run.loop_id, run.state
    FROM agents_exchange exchange
    JOIN agents_run run ON run.id = exchange.run_id
    JOIN agents_conversation chat ON chat.id = run.conversation_id
    WHERE ({wanted}) AND (run.token_id = %s) IS TRUE AND chat.deleted_at IS NULL
    ORDER BY exchange.created_at DESC LIMIT %s
"""


def rows(statement: str, *values: object) -> list[tuple[Any, ...]]:
    """Ids come back as text from SQLite, and JSON as text from both databases."""
    with connection.cursor() as cursor:
        cursor.execute(statement, [*map(_parameter, values)])
        return list(cursor.fetchall())


def objects(model: type[M], statement: str, *values: object) -> list[M]:
    return list(model._base_manager.raw(statement, [*map(_parameter, values)]))


def first(model: type[M], statement: str, *values: object) -> M | None:
    return next(iter(objects(model, statement, *values)), None)


def places_for(values: Sized) -> str:
    """Writes the list for an IN, which may not be empty."""
    return f"({', '.join(['%s'] * len(values)) or 'NULL'})"


def _parameter(value: object) -> Any:
    if isinstance(value, UUID):
        return for_sql(value)
    if isinstance(value, datetime):
        return connection.ops.adapt_datetimefield_value(value)
    return value
