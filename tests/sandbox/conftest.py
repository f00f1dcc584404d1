import shutil
import sys
from pathlib import Path

import pytest

from agents.sandbox.limits import Limits
from agents.sandbox.running import run
from agents.sandbox.runtime import Runtime


@pytest.fixture
def runtime():
    """The tests' own Python, without the data libraries."""
    if not (bwrap := shutil.which("bwrap")):
        pytest.skip("needs bubblewrap")
    return Runtime(Path(bwrap), Path(sys.executable), (Path(sys.prefix), Path(sys.base_prefix)), {})


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "folder").mkdir()
    return tmp_path / "folder"


@pytest.fixture
def execute(runtime, folder):
    async def execute(language, code, on_output=lambda _: None, runtime=runtime, **limits):
        return await run(runtime, language, code, folder, on_output, Limits(**limits))

    return execute
