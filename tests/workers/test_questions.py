"""A server's question is shown and answered on any worker, and so is a connector's state."""

import shlex

import pytest

from agents.models import McpServer
from tests.tools.test_mcp_questions import COMMAND, answer, begin, question_in, result_in

pytestmark = pytest.mark.postgres


def test_another_worker_shows_a_question_and_takes_its_answer(far, root, provider, equip, tmp_path):
    box = McpServer(id="box", command=shlex.join(COMMAND), is_shared=True)
    box.set_secrets({"LOG": str(tmp_path / "log")})
    box.save()
    equip("assistant", "mcp:box")
    run, elsewhere = begin(root.api, provider, "book", message="Table?"), root.api_at(far)

    assert answer(elsewhere, run, question_in(elsewhere, run), guests=4).is_success

    assert result_in(elsewhere, provider, run) == "Table? 4"
    assert elsewhere.until_ok("/api/mcp-servers/box", lambda found: found["tools"])
