"""Encrypts stored credentials under the secret key, so that the database alone reveals none."""

import json
from base64 import urlsafe_b64encode

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac

from agents.errors import RunFailure


def encrypt(secret: str) -> str:
    return _fernet().encrypt(secret.encode()).decode() if secret else ""


def decrypt(stored: str) -> str:
    try:
        return _fernet().decrypt(stored).decode() if stored else ""
    except InvalidToken:
        raise RunFailure(
            "key_unreadable",
            "A stored key was encrypted under another secret. An admin must enter it again.",
        ) from None


def encrypt_mapping(secrets: dict[str, str]) -> str:
    return encrypt(json.dumps(secrets) if secrets else "")


def decrypt_mapping(stored: str) -> dict[str, str]:
    return dict(json.loads(decrypt(stored) or "{}"))


def reencrypt(stored: str, old_secret: str) -> str:
    """What was unreadable under the old secret too stays as it is."""
    try:
        return encrypt(_fernet(old_secret).decrypt(stored).decode())
    except InvalidToken:
        return stored


def secret_digest() -> str:
    """Tells whether two processes have the same secret, and nothing of it."""
    return salted_hmac("stopproject.workers", "secret", algorithm="sha256").hexdigest()


def _fernet(secret: str | None = None) -> Fernet:
    key = salted_hmac("stopproject.credentials", "fernet", secret, algorithm="sha256").digest()
    return Fernet(urlsafe_b64encode(key))
