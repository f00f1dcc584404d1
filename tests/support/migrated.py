"""A new install's database. Migrating one takes seconds, so it is made once and copied."""

import hashlib
import shutil
import sqlite3
from contextlib import closing
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from filelock import FileLock

from tests.support.server import manage
from tests.support.services import ROOT

DATABASE = "stopproject.sqlite3"
KEPT_IN = ROOT / ".pytest_cache" / "migrated"


def migrated(folder):
    """Makes a data folder as a first start's migrations leave it, and returns it."""
    KEPT_IN.mkdir(parents=True, exist_ok=True)
    kept = KEPT_IN / _digest_of_migrations()
    with FileLock(KEPT_IN / "lock"):
        if not kept.exists():
            _migrate_into(kept)
    Path(folder).mkdir(exist_ok=True)
    shutil.copyfile(kept, Path(folder, DATABASE))
    return folder


def migrated_database(name):
    """Makes such a database on the tests' PostgreSQL, and returns its URL."""
    return settings.SERVICES["DATABASE_URL"].new_database(name, f"TEMPLATE {_template()}")


@cache
def _template():
    url = settings.SERVICES["DATABASE_URL"].new_database("migrated")
    result = manage("migrate", "--skip-checks", DATABASE_URL=url)
    assert result.returncode == 0, result.stderr
    return "migrated"


def _digest_of_migrations():
    sources = [*sorted(ROOT.glob("agents/migrations/*.py")), ROOT / "uv.lock"]
    sources.append(ROOT / "stopproject" / "settings.py")  # It lists the libraries' apps.
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()


def _migrate_into(kept):
    with TemporaryDirectory(dir=KEPT_IN) as folder:
        result = manage("migrate", "--skip-checks", STOPPROJECT_DATA_DIR=folder, DATABASE_URL="")
        assert result.returncode == 0, result.stderr
        with closing(sqlite3.connect(made := Path(folder, DATABASE))) as database:
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        made.rename(kept)
