"""Reads the environment and the data folder for settings.py. A bad value names its variable."""

import os
import secrets
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock
from platformdirs import user_data_path
from pydantic import ValidationError

from stopproject.variables import NEEDS, Variables


def read_variables() -> Variables:
    """Returns the variables, or raises an error with a sentence for each that is wrong."""
    faults = [
        f"{name} needs {' and '.join(missing)} to be set too."
        for name, needed in NEEDS.items()
        if text(name) and (missing := [other for other in needed if not text(other)])
    ]
    try:
        variables = Variables()
    except ValidationError as error:
        faults[:0] = map(_fault_of, dict.fromkeys(str(e["loc"][0]) for e in error.errors()))
    if faults:
        raise ImproperlyConfigured("\n".join(faults))
    return variables


def _fault_of(name: str) -> str:
    field = Variables.model_fields[name]
    rule = field.description or "be UTF-8 text"
    may_repeat = field.repr and "@" not in text(name)  # Any address may hold a password.
    return f"{name} must {rule}" + (f", not {text(name)!r}." if may_repeat else ".")


def text(name: str) -> str:
    return os.environ.get(name, "").strip()


def data_folder(name: str) -> Path:
    folder = Path(text(name) or user_data_path("stopproject", appauthor=False))
    try:
        folder = folder.expanduser()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except (OSError, RuntimeError) as error:
        cause = getattr(error, "strerror", "there is no such home folder")
        raise ImproperlyConfigured(
            f"The data folder {folder} cannot be created: {cause}. Set {name}."
        ) from error
    if not os.access(folder, os.W_OK | os.X_OK):
        raise ImproperlyConfigured(
            f"This user cannot write to the data folder {folder}. Set {name}."
        )
    return folder.resolve()


def stored_secret(path: Path) -> str:
    """Returns the secret in this file, which is made on first use, for its owner alone."""
    try:
        with FileLock(path.with_suffix(".lock")):
            path.touch(mode=0o600)
            if not path.read_text().strip():
                path.write_text(secrets.token_urlsafe(48))
            return path.read_text().strip()
    except OSError as error:
        raise ImproperlyConfigured(
            f"The secret in {path} cannot be used: {error.strerror}."
        ) from error
