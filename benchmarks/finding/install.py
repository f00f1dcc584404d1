"""A throwaway install in this process. The models can be imported once it is set up."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path

import django
from django.core.management import call_command
from platformdirs import user_cache_path

from tests.support.services import Postgres, Redis


def set_up(database: str) -> None:
    folder, models = tempfile.mkdtemp(), user_cache_path("stopproject-tests", ensure_exists=True)
    atexit.register(shutil.rmtree, folder)
    Path(folder, "models").symlink_to(models)  # The model is downloaded once, as for the tests.
    for name in ("DATABASE_URL", "REDIS_URL", "OPENAI_BASE_URL", "OPENAI_API_KEY"):
        os.environ.pop(name, None)
    os.environ |= {"STOPPROJECT_DATA_DIR": folder, "DJANGO_SETTINGS_MODULE": "stopproject.settings"}
    if database == "postgresql":
        for variable, service in {"DATABASE_URL": Postgres(), "REDIS_URL": Redis()}.items():
            atexit.register(service.remove)
            os.environ[variable] = service.url
    django.setup()
    call_command("migrate", verbosity=0)
