from uuid import uuid4

import pytest
from django.conf import settings

from tests.support.migrated import migrated, migrated_database


@pytest.fixture
def empty(tmp_path):
    """The variables of a new install, on the kind of database that the tests are using."""
    variables = {"STOPPROJECT_DATA_DIR": tmp_path / "new"}
    if settings.USES_POSTGRESQL:
        postgres = settings.SERVICES["DATABASE_URL"]
        variables["DATABASE_URL"] = postgres.new_database(f"db{uuid4().hex}")
    return variables


@pytest.fixture
def unused(tmp_path):
    """The same for an install that has been migrated, which saves a restore most of its time."""
    folder = tmp_path / "new"
    if settings.USES_POSTGRESQL:
        url = migrated_database(f"db{uuid4().hex}")
        return {"STOPPROJECT_DATA_DIR": folder, "DATABASE_URL": url}
    return {"STOPPROJECT_DATA_DIR": migrated(folder)}
