import shlex
import sys

import pytest

from agents.models import McpServer
from agents.tools import mcp_servers
from tests.support.services import ROOT

COMMAND = [sys.executable, str(ROOT / "tests" / "support" / "mcp_server.py")]


@pytest.fixture
async def servers():
    servers = mcp_servers.McpServers()
    yield servers
    await servers.close()


@pytest.fixture
def stdio(equip):
    equip("assistant", "mcp:box")
    server = McpServer(id="box", command=shlex.join(COMMAND))
    server.set_secrets({"GREETING": "hello", "API_TOKEN": "very-secret-token"})
    server.save()
