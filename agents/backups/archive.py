"""The layout of a backup: a ZIP file of a manifest, a table to a file, the uploads and the secret.

Rows are written and read with the models as they were at the manifest's migrations, so an old
archive is loaded into its own schema and then migrated.
"""

import json
from base64 import b64encode
from typing import Any, Literal

from django.db.migrations.loader import MigrationLoader
from django.db.models import Model
from pydantic import BaseModel

from agents.llm.events import storable_json

FORMAT = 1
MANIFEST = "manifest.json"
SECRET = "secret.key"  # noqa: S105
UPLOADS = "uploads/"
MAX_MANIFEST_BYTES = 1024 * 1024
# This fits a 2,000,000-character answer with each character escaped.
MAX_ROW_BYTES = 64 * 1024 * 1024
# Leases die with their processes, uploads are stored as files, and a restore must send nothing.
_LEFT_OUT = {"agents.worker", "agents.filepart", "agents.delivery"}

Migration = tuple[str, str]


class Manifest(BaseModel):
    product: Literal["stopproject"]
    format: int
    migrations: list[Migration]
    rows: dict[str, int]

    @property
    def summary(self) -> str:
        kinds = ("auth.user", "agents.conversation", "agents.message", "agents.document")
        counts = {kind.partition(".")[2]: self.rows.get(kind, 0) for kind in kinds}
        return ", ".join(f"{n:,} {noun}{'s' * (n != 1)}" for noun, n in counts.items())


def models_at(loader: MigrationLoader, migrations: list[Migration]) -> list[type[Model]]:
    apps = loader.project_state(migrations).apps
    models = apps.get_models(include_auto_created=True)
    return [m for m in models if not m._meta.proxy and m._meta.label_lower not in _LEFT_OUT]


def table_file(model: type[Model]) -> str:
    return f"database/{model._meta.label_lower}.jsonl"


def write_row(row: dict[str, Any]) -> bytes:
    # Django's encoder would drop microseconds, and with them the order of messages.
    def as_text(value: object) -> str:
        return b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)

    return json.dumps(row, default=as_text).encode() + b"\n"


def read_row(line: bytes) -> Any:
    # SQLite can hold a NUL, and PostgreSQL cannot.
    return storable_json(json.loads(line)) if b"\\u0000" in line else json.loads(line)
