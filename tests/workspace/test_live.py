import pytest

from agents.errors import ToolError
from agents.models.workspace import Content
from agents.workspace.listing import WorkspaceFile
from agents.workspace.live import NewFile, Snapshot
from agents.workspace.quota import MAX_FILES, MAX_WORKSPACE_BYTES


def sized(size):
    return NewFile(Content("digest", size), open=None)


@pytest.mark.parametrize(("count", "size"), [(MAX_FILES + 2, 1), (3, MAX_WORKSPACE_BYTES)])
def test_a_workspace_past_a_limit_may_shrink_and_may_not_grow(count, size):
    full = Snapshot({str(n): WorkspaceFile(str(n), sized(size).content) for n in range(count)})

    assert len(full.after({"0": None}, ()).files) == count - 1
    with pytest.raises(ToolError, match="holds at most"):
        full.after({"new": sized(1)}, ())
