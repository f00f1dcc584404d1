"""The entry point shared by the installed `stopproject` script and `manage.py`."""

import gc
import os

from django.core.management import execute_from_command_line


def main() -> None:
    gc.set_threshold(50_000)  # At Python's default, collecting takes a quarter of the start.
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "stopproject.settings")
    execute_from_command_line()
