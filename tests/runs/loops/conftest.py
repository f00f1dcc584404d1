from functools import partial

import pytest

from tests.support.program import Program


@pytest.fixture
def start_program(server, provider, cleanup):
    return partial(Program, server, provider, cleanup)


@pytest.fixture
def program(start_program, alice):
    return start_program(alice)
