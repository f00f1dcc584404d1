"""Changes to a workspace, made with no tool, and a workspace as the API shows it."""

import hashlib
from io import BytesIO
from urllib.parse import quote

from django.utils import timezone

from agents.models import Run
from agents.models.workspace import Content
from agents.runs.turns import runs_on_thread
from agents.workspace import recording
from agents.workspace.contents import stored_names
from agents.workspace.listing import listing_of


def content_of(data):
    return None if data is None else Content(hashlib.sha256(data).hexdigest(), len(data))


def change_files(run_id, files):
    """Records, once, that a live run has given these paths these bytes. None deletes a file."""
    run = Run.objects.get(pk=run_id)
    chat = run.conversation_id
    at_start = listing_of(chat, runs_on_thread(run.conversation)).files
    for path, file in at_start.items():
        if attachment := file.attachment:
            with attachment.file.open("rb") as opened:
                at_start[path] = file._replace(content=content_of(opened.read()))
            attachment.digest = at_start[path].content.digest
            attachment.save(update_fields=["digest"])
    held = stored_names(chat)
    made = {content_of(data): data for data in files.values() if data is not None}
    blobs = recording.reserve(chat, [content for content in made if content.digest not in held])
    for blob in blobs:
        recording.fill(blob, BytesIO(made[blob.digest, blob.size]))
    before = {path: file.content for path, file in at_start.items()}
    assert recording.record(run, before, {p: content_of(d) for p, d in files.items()}, blobs)


def answer_changing(api, provider, chat, files, run=None):
    """Has a run, by default that of a new message, call a tool, change files and finish."""
    run = run or api.say(chat, f"Change them, at {timezone.now()}")
    provider.next_call().use(("no_such_tool", {}))
    call = provider.next_call()
    change_files(run, files)
    call.say("Done").finish()
    assert api.ended(run)["state"] == "done"
    return run


def workspace_of(api, chat):
    listed = api.ok("GET", f"/api/conversations/{chat}/files")["files"]
    files = {
        each["path"]: api.get(f"/api/conversations/{chat}/files/{quote(each['path'])}").content
        for each in listed
    }
    assert [each["size"] for each in listed] == [len(data) for data in files.values()]
    return files


def write(path, text):
    return "write_file", {"path": path, "text": text}


def edit(path, old, new):
    return "edit_file", {"path": path, "old": old, "new": new}


def read(path, offset=0):
    return "read_file", {"path": path, "offset": offset}


def shell(code):
    return "run_code", {"language": "shell", "code": code}


def hand_over(*files):
    return "hand_over", {"files": [(name, data.hex()) for name, data in files]}


def attach(api, chat, provider, files):
    """Sends these bytes by name, in a turn of their own. Returns the provider's side of that."""
    uploads = (api.ok("POST", "/api/attachments/upload", files={"file": f}) for f in files.items())
    run = api.say(chat, "Keep these", attachments=[each["id"] for each in uploads])
    (call := provider.next_call()).say("Kept").finish()
    api.ended(run)
    return call
