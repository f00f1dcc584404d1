"""Small exports in other apps' shapes, written for these tests."""

import io
import json
import zipfile
from pathlib import Path

FORMAT_1 = Path(__file__).with_name("format-1.json")
AT = 1_700_000_000


def format_1():
    return json.loads(FORMAT_1.read_bytes())


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content if isinstance(content, bytes) else json.dumps(content))
    return data.getvalue()


def portal(*chats, media=b"A picture"):
    """As OpenAI's privacy portal packs them, here with each chat in a ZIP of its own."""
    folder = "User Online Activity"
    files = {"report.html": b"", f"{folder}/Files__a-files-0001.zip": b"Never opened"}
    for number, chat in enumerate(chats, 1):
        inner = zipped({"conversations-000.json": [chat], "file-a.dat": media, "user.json": {}})
        files[f"{folder}/Conversations__a-chatgpt-{number:04}.zip"] = inner
    files[f"{folder}/Conversations__a-chatgpt-0099.zip"] = zipped({"upload.json": {}})
    return zipped(files)


def said(role, *parts, **fields):
    content = {"content_type": "text", "parts": list(parts)}
    return {"author": {"role": role}, "create_time": None, "content": content, **fields}


def chatgpt(name, *nodes, current=None):
    """Each node is (id, parent, message)."""
    mapping = {
        key: {"parent": parent, "children": [n[0] for n in nodes if n[1] == key], "message": body}
        for key, parent, body in reversed(nodes)
    }
    times = {"create_time": AT + 0.5, "update_time": AT + 60}
    return {"id": name, "title": name, "mapping": mapping, "current_node": current, **times}


def linear_chatgpt(name, turns=1):
    roles = ("user", "assistant")
    nodes = ((f"m{n}", f"m{n - 1}", said(roles[n % 2], f"Text {n}")) for n in range(turns * 2))
    return chatgpt(name, ("m-1", None, None), *nodes)


def chatgpt_thread(*messages):
    """Plain text stands for a question."""
    bodies = [said("user", each) if isinstance(each, str) else each for each in messages]
    nodes = ((f"m{n}", f"m{n - 1}", body) for n, body in enumerate(bodies))
    return chatgpt("Thread", ("m-1", None, None), *nodes)


def canvas_call(verb, **arguments):
    return said("assistant", json.dumps(arguments), recipient=f"canmore.{verb}_textdoc")


def branching_chatgpt():
    thought = {"content_type": "thoughts", "thoughts": [{"content": "Look it up."}]}
    mark = "\ue200cite\ue202turn0search0\ue201"
    cited = {
        "content_references": [{"matched_text": mark, "alt": "([Map](https://map.test))"}],
        "citations": [{"metadata": {"title": "Atlas", "url": "https://atlas.test"}}],
    }
    interrupted = {"finish_details": {"type": "interrupted"}}
    return chatgpt(
        "Rivers",
        ("root", None, None),
        ("system", "root", said("system", "")),
        ("q1", "system", said("user", {"content_type": "image_asset_pointer"}, "Which river?")),
        ("think", "q1", said("assistant", content=thought)),
        ("call", "think", said("assistant", "search()", recipient="web")),
        ("result", "call", said("tool", "Found")),
        ("a1", "result", said("assistant", f"The Wye【3†source】 {mark}", metadata=cited)),
        ("a1-again", "q1", said("assistant", "The Sev", metadata=interrupted)),
        ("q2", "a1", said("user", "How long?")),
        ("q2-edited", "a1", said("user", "How deep?")),
        ("a2", "q2-edited", said("assistant", "Not very 深")),
        current="q2",
    )


def open_webui():
    thinking = '<details type="reasoning" done="true">\n<summary>Thought</summary>\n&gt; Add.\n'
    call = '<details type="tool_calls" name="sum">\n<summary>Tool Executed</summary>\n</details>\n'
    listed = [{"type": "message", "content": [{"type": "output_text", "text": "Four"}]}]
    messages = {
        "q": {"parentId": None, "role": "user", "content": "2 + 2?", "files": [{"type": "image"}]},
        "a": {"parentId": "q", "role": "assistant", "content": f"{thinking}</details>\n{call}4"},
        "b": {"parentId": "q", "role": "assistant", "content": "", "output": listed},
        "c": {"parentId": "q", "role": "assistant", "content": "", "error": {"content": "Down"}},
    }
    for number, message in enumerate(messages.values()):
        message["timestamp"] = AT + number
    chat = {"history": {"messages": messages, "currentId": "a"}, "timestamp": AT * 1000}
    return {"id": "sums", "title": "Sums", "chat": chat, "pinned": True, "folder_id": None}


def librechat():
    def message(key, parent, text, *children):
        ids = {"messageId": key, "parentMessageId": parent}
        return {**ids, "isCreatedByUser": key == "q", "text": text, "children": children}

    answers = message("a", "q", "Hello"), message("b", "q", "Good day")
    root = message("q", "00000000-0000-0000-0000-000000000000", "Hi", *answers)
    return {"conversationId": "greeting", "title": "Greeting", "messagesTree": [root]}
