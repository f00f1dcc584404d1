"""The test's end of the `recite` tool, which shows whatever it is sent."""

import socket

import pytest

from tests.support.waiting import PATIENCE


@pytest.fixture
def recital(cleanup, equip):
    """Has a model call the tool, and returns the tool's connection."""
    equip("assistant", "recite")
    listener = cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
    listener.settimeout(PATIENCE)

    def recital(model_call=None):
        if model_call:
            model_call.use(("recite", {"port": listener.getsockname()[1]}))
        return cleanup.enter_context(listener.accept()[0])

    return recital
