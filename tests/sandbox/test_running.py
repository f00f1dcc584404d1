from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.errors import ToolError
from agents.sandbox.output import Output
from agents.sandbox.running import Outcome, probe


async def test_python_works_on_the_folder_and_its_traceback_shows_the_line(execute, folder):
    (folder / "main.py").write_text("ANSWER = 42")
    (folder / "json.py").write_text("raise SystemExit('the standard library was shadowed')")
    code = "import json, main\nopen('out.txt', 'w').write(json.dumps(main.ANSWER))\n1 / 0"

    outcome = await execute("python", code)

    assert (outcome.exit_code, outcome.limit, outcome.succeeded) == (1, None, False)
    assert "line 3, in <module>\n    1 / 0" in outcome.output
    assert (folder / "out.txt").read_text() == "42"
    assert {each.name for each in folder.iterdir()} == {"main.py", "json.py", "out.txt"}


async def test_a_shell_has_python_and_the_usual_tools_and_no_input(execute):
    code = """
        python -c 'print("一")'; echo two >&2; echo three >/dev/stderr; cat
        awk 'BEGIN { print 4 }'; whoami; pwd; touch ~/a "$TMPDIR/b" /dev/shm/c
    """
    outcome = await execute("shell", code)
    assert outcome == Outcome(0, "一\ntwo\nthree\n4\nsandbox\n/workspace\n")
    assert outcome.succeeded


async def test_threads_and_process_pools_work(execute):
    code = """
import concurrent.futures as futures, os
for pool in (futures.ThreadPoolExecutor, futures.ProcessPoolExecutor):
    if __name__ == "__main__":
        with pool(2) as workers:
            print(sum(workers.map(abs, [-1, -2])))
os.posix_fallocate(os.open("room", os.O_CREAT | os.O_RDWR), 0, 10)
"""
    assert await execute("python", code) == Outcome(0, "3\n3\n")


async def test_output_arrives_while_the_code_runs(execute, folder):
    pieces = []

    def answer(text):
        pieces.append(text)
        (folder / "heard").touch()

    code = "import os, time\nprint('a', end='')\nwhile not os.path.exists('heard'): time.sleep(.01)"
    assert await execute("python", code, answer, seconds=45) == Outcome(0, "a")
    assert pieces == ["a"]


async def test_code_longer_than_a_command_line_runs(execute):
    assert await execute("shell", f"# {'x' * 3_000_000}\nexit 7") == Outcome(7, "")


async def test_placed_files_are_read_only_in_a_folder_that_is_not(execute, runtime, tmp_path):
    (tmp_path / "cache").write_text("kept\n")
    placing = replace(runtime, placed={"/tmp/.tool/cache": tmp_path / "cache"})
    code = "cd /tmp/.tool; (echo lost >cache) 2>/dev/null; touch other && cat cache"
    assert await execute("shell", code, runtime=placing) == Outcome(0, "kept\n")


async def test_a_probe_gives_the_reason_that_nothing_runs(execute, runtime, tmp_path):
    refusing = tmp_path / "bwrap"
    refusing.write_text("#!/bin/sh\necho 'bwrap: No permissions' >&2; exit 1")
    refusing.chmod(0o755)
    unmountable = replace(runtime, placed={"/tmp/a/b": tmp_path / "gone"})

    assert await probe(runtime) == ""
    assert await probe(replace(runtime, bwrap=refusing)) == "bwrap: No permissions"
    assert "No such file" in await probe(replace(runtime, bwrap=tmp_path / "none"))
    assert "/no/python" in await probe(replace(runtime, python=Path("/no/python")))
    with pytest.raises(ToolError, match=r"The sandbox did not start: bwrap: .*gone"):
        await execute("shell", "", runtime=unmountable)


@given(st.text(st.characters(codec="utf-8", min_codepoint=1)), st.integers(1, 9))
def test_output_is_the_same_however_its_bytes_are_cut(text, size):
    output, data = Output(kept_characters=10), text.encode()
    pieces = [data[at : at + size] for at in range(0, len(data), size)]

    assert "".join(map(output.add, [*pieces, b""])) == text
    gap = f"\n[{len(text) - 10} characters are left out here.]\n"
    assert str(output) == (text if len(text) <= 10 else text[:5] + gap + text[-5:])


def test_bytes_that_are_not_text_are_marked():
    output = Output(kept_characters=10)
    assert output.add(b"a\0\xffb\xe4") + output.add(b"") == "a\ufffd\ufffdb\ufffd"
