import pytest

from agents import sse
from agents.models import Step
from agents.runs.progress import Draft
from agents.web.live_text import LiveText


@pytest.mark.parametrize("text", ["Words", "- a\n- b\n- ", "|a|b|\n|-|-|\n|c|d|\n|e"])
def test_a_run_that_is_deleted_under_a_mirror_breaks_no_stream(text):
    live = LiveText(sse.Cursor(), "en", as_edits=True)
    live.read([Draft(Step(kind="model"), text)])
    live.update()

    live.read([])

    assert not live.update().get("blocks")
