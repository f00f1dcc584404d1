"""Seeded, and brief. For a long run: FUZZ_EXAMPLES=50 FUZZ_SEED=2 pytest --timeout 0 THIS_FILE"""

import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from agents.api.v1.requests import Completion
from agents.api.v1.responses.requests import ResponseRequest
from agents.api.v1.tools import ClientTools
from agents.errors import Refusal
from agents.models import Document, Provider, Step
from tests.support.projects import ProjectOf
from tests.support.services import ROOT
from tests.support.waiting import PATIENCE, eventually

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", "2"))
SEED = int(os.environ.get("FUZZ_SEED", "1"))
PHASES = os.environ.get("FUZZ_PHASES", "fuzzing")
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance"
# These would refuse every later run, or send it to an address that was made up.
LAST = "^/api/(pause|allowances|providers|mcp-servers|import/mcp-servers|search-services)"
# These would call such an address, or run a command that was made up.
NEVER = "^/api/(providers|mcp-servers|search-services)/.*/(test|stop-check|check)$"


@pytest.mark.slow
def test_no_request_gets_a_500_or_a_reply_that_breaks_the_document(
    server, root, bob, provider, equip, tmp_path
):
    api, file = root.api, {"file": ("a.txt", b"Otters")}
    equip("assistant", "echo")
    chats = [api.new_conversation() for _ in range(3)]
    stopped = api.say(chats[0])
    provider.next_call().use(("echo", {"text": "a"}))
    provider.next_call().say("Once")
    api.stop(stopped)
    provider.answer_with(lambda call: call.say("Hi").finish())
    agents = ["assistant", equip("poet").pk]
    ids = {
        **dict.fromkeys(["agent", "agents"], agents),
        **dict.fromkeys(["members", "allowances", "people"], (bob.user.username,)),
        "conversations": chats,
        "runs": [stopped, api.ended(api.say(chats[1]))["id"]],
        "steps": list(Step.objects.values_list("pk", flat=True)),
        "attachments": [api.ok("POST", "/api/attachments/upload", files=file)["id"]],
        "documents": [api.ok("POST", "/api/agents/poet/documents/upload", files=file)["id"]],
        "tokens": [api.ok("POST", "/api/tokens", json={"name": "Spare"})["id"]],
        "invites": [api.ok("POST", "/api/invites", json={})["id"]],
        "groups": [api.ok("POST", "/api/groups", json={"name": "Poets"})["id"]],
        "projects": [ProjectOf(api).id for _ in range(2)],
        "providers": [Provider.objects.get().pk],
    }
    hook = {"SCHEMATHESIS_HOOKS": str(ROOT / "tests/support/real_ids.py")}

    def fuzz(*selection):
        outcome = subprocess.run(
            [
                *(Path(sys.executable).with_name("schemathesis"), "run", *selection),
                f"{server.url}/api/openapi.json",
                f"--header=Authorization: {api.headers['Authorization']}",
                f"--checks={CHECKS},response_schema_conformance",
                *(f"--seed={SEED}", f"--max-examples={EXAMPLES}", f"--phases={PHASES}"),
                *("--generation-database=none", "--suppress-health-check=all", "--no-shrink"),
                *("--generation-with-security-parameters=false", "--max-redirects=0"),
                f"--request-timeout={PATIENCE}",
            ],
            env=os.environ | hook | {"REAL_IDS": json.dumps(ids, default=str), "NO_PROXY": "*"},
            cwd=tmp_path,
        )
        return outcome.returncode

    failures = fuzz(f"--exclude-path-regex={LAST}")
    # Nothing that could call a provider is left at work.
    api.ok("PUT", "/api/pause", json={"paused": True})
    api.ok("POST", "/api/stop-all")
    api.until_ok("/api/console", lambda console: not console["runs"])
    eventually(lambda: not Document.objects.pending().exists())
    failures += fuzz(f"--include-path-regex={LAST}", f"--exclude-path-regex={NEVER}")

    assert not failures
    assert api.statuses(), "the token should have lasted"


TEXT = st.text(st.characters(exclude_categories=()) | st.sampled_from("\0\ud800 \n"), max_size=5)
ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=2),
    max_leaves=4,
)
PART = st.fixed_dictionaries({"type": st.just("text"), "text": TEXT | ANYTHING})
MESSAGE = st.fixed_dictionaries(
    {"role": st.sampled_from(["user", "assistant", "system", "tool"])},
    optional={"content": st.text() | st.lists(PART, max_size=2) | ANYTHING, "name": TEXT},
)
NAMES = st.sampled_from([*Completion.model_fields, "n", "tools"]) | TEXT


def test_no_chat_completion_gets_a_500(alice, provider):
    provider.answer_with(lambda call: call.say("Hi").finish())
    api, question = alice.api, {"role": "user", "content": "Hello"}

    @seed(SEED)
    @settings(max_examples=EXAMPLES * 20)
    @given(st.lists(MESSAGE, max_size=3), st.dictionaries(NAMES, ANYTHING, max_size=2))
    def ask(history, fields):
        body = {"model": "assistant", "messages": [*history, question], **fields}

        response = api.post("/v1/chat/completions", content=json.dumps(body))

        assert response.status_code in {200, 400, 404}, response.text
        assert response.is_success or response.json()["error"]["message"].encode()

    ask()


KINDS = st.sampled_from(
    [
        *("message", "function", "custom", "namespace", "function_call", "function_call_output"),
        *("custom_tool_call", "tool_search_call", "additional_tools", "allowed_tools"),
        *("json_schema", "input_image", "input_text"),
    ]
)
KEYS = st.sampled_from(
    [
        *("role", "content", "name", "call_id", "arguments", "output", "tools", "parameters"),
        *("format", "schema", "mode", "namespace", "image_url", "detail", "function"),
    ]
)
ITEM = st.recursive(
    st.builds(dict, type=KINDS),
    lambda inner: st.builds(
        lambda kind, fields: {"type": kind, **fields},
        KINDS,
        st.dictionaries(KEYS, ANYTHING | inner | st.lists(inner, max_size=2), max_size=3),
    ),
    max_leaves=4,
)


@seed(SEED)
@settings(max_examples=EXAMPLES * 20)
@given(st.sampled_from(["input", "tools", "tool_choice", "format"]), ITEM)
def test_any_part_of_a_request_for_a_response_is_read_or_refused(place, item):
    fields = {
        "input": {"input": [item]},
        "tools": {"tools": [item]},
        "tool_choice": {"tool_choice": item},
        "format": {"text": {"format": item}},
    }[place]

    with suppress(Refusal, ValidationError):
        ResponseRequest(**{"model": "a", "input": "Hi"} | fields).read(None, ClientTools())
