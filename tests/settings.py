"""The real settings, on a throwaway data folder that the tests' servers share."""

import atexit
import gc
import os
import shutil
import sys
import tempfile

from tests.support.services import Postgres, Redis

# Each of pytest's worker processes has a folder of its own, which its servers inherit.
worker = os.environ.get("PYTEST_XDIST_WORKER", "main")
if os.environ.get("TEST_DATA_OWNER") != worker:
    for name in list(os.environ):
        if name.startswith(("STOPPROJECT_", "OPENAI_")) or name in {"DATABASE_URL", "REDIS_URL"}:
            del os.environ[name]
    os.environ["TEST_DATA_OWNER"] = worker
    gc.set_threshold(50_000)  # As in stopproject/cli.py, and for the same reason.
    os.environ["STOPPROJECT_DATA_DIR"] = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, os.environ["STOPPROJECT_DATA_DIR"], ignore_errors=True)
    os.environ |= {"STOPPROJECT_DRAIN": "0", "STOPPROJECT_TITLES": "first-words"}
    os.environ["STOPPROJECT_EMBEDDINGS"] = "off"  # Or any document would start a download.
    os.environ["STOPPROJECT_SANDBOX"] = sys.executable  # The dev group has its libraries.
    if os.environ.get("TEST_DATABASE") == "postgresql":
        SERVICES = {"DATABASE_URL": Postgres(), "REDIS_URL": Redis()}
        for variable, service in SERVICES.items():
            atexit.register(service.remove)
            os.environ[variable] = service.url

from stopproject.settings import *  # noqa: E402, F403
from stopproject.settings import DATABASES, TEMPLATES, TOOLS, USES_POSTGRESQL  # noqa: E402

DATABASES["default"]["TEST"] = {"NAME": str(DATABASES["default"]["NAME"])}
if not USES_POSTGRESQL:  # Only a loss of power would show the difference.
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
TOOLS = [*TOOLS, "tests.support.tools"]
SERVESTATIC_MAX_AGE = 3600  # So that the browser's cache lasts through all of the tests.
# The first is quick, and the second reads the passwords in released data.
PASSWORD_HASHERS = [
    f"django.contrib.auth.hashers.{name}PasswordHasher" for name in ("MD5", "PBKDF2")
]

if os.environ.get("TEST_CONTROLS_DIR"):
    loaders = [
        "tests.controls.inventory.TaggingLoader",
        "django.template.loaders.app_directories.Loader",
    ]
    TEMPLATES[0]["APP_DIRS"] = False
    TEMPLATES[0]["OPTIONS"]["loaders"] = [("django.template.loaders.cached.Loader", loaders)]
