"""Attachments as an upload leaves them, without the wait for a reader."""

from agents.models import Attachment, TextPart

LEDGER = "\n".join(f"Entry {n} is paid." for n in range(3000))


def store_file(user, name, text, notes=()):
    file = Attachment(uploader=user, name=name, size=len(text), notes=list(notes))
    parts = file.set_text(text)
    file.save()
    TextPart.objects.bulk_create(parts)
    return file
