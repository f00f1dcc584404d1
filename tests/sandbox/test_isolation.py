"""Each guard is tried on files and loopback servers that the test has made."""

import json
import os
import socket
from dataclasses import replace

import pytest

from agents.sandbox.running import Outcome


async def test_code_cannot_reach_a_server_on_the_host(execute, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(socket.AF_UNIX) as abstract:
        name = f"\0{tmp_path}"[:100]
        abstract.bind(name)
        abstract.listen()
        code = f"""
import socket
print(socket.socket().connect_ex({tcp.getsockname()}) != 0)
print(socket.socket(socket.AF_UNIX).connect_ex({name!r}) != 0)
print([name for _, name in socket.if_nameindex() if name.startswith(("lo", "eth", "en", "wl"))])
"""
        assert await execute("python", code) == Outcome(0, "True\nTrue\n['lo']\n")
        for server in (tcp, abstract):
            server.setblocking(False)
            with pytest.raises(BlockingIOError):
                server.accept()


async def test_code_sees_nothing_of_the_server_process(execute, monkeypatch, tmp_path):
    monkeypatch.setenv("STOPPROJECT_TEST_SECRET", "swordfish")
    with (tmp_path / "open-file").open("w") as file:
        os.set_inheritable(file.fileno(), True)
        outcome = await execute("shell", "env; ls -l /proc/self/fd/; cd /proc; echo [0-9]*")
    assert "swordfish" not in outcome.output
    assert "open-file" not in outcome.output
    assert outcome.output.endswith("\n1 2\n")


async def test_a_link_or_two_dots_lead_nowhere(execute, folder, tmp_path):
    (tmp_path / "other-chat").write_text("swordfish")
    (folder / "link").symlink_to(tmp_path / "other-chat")
    code = f"cat link ../other-chat {tmp_path}/other-chat; echo x >link; echo x >../other-chat"

    outcome = await execute("shell", code)

    assert outcome.output.count("No such file") == 4
    assert "Read-only file system" in outcome.output
    assert (tmp_path / "other-chat").read_text() == "swordfish"


@pytest.mark.parametrize("is_named_by_a_link", [False, True])
async def test_a_hidden_folder_under_a_bound_one_shows_only_its_libraries(
    execute, runtime, tmp_path, is_named_by_a_link
):
    prefix = tmp_path / "prefix"
    (prefix / "data/libraries").mkdir(parents=True)
    for name in ("shown", "data/secret", "data/libraries/library"):
        (prefix / name).touch()
    (tmp_path / "link").symlink_to(prefix / "data")
    hiding = replace(
        runtime,
        read_only=(prefix / "data/libraries", prefix),
        hidden=(tmp_path / "link" if is_named_by_a_link else prefix / "data",),
    )
    code = f"cd {prefix}; touch a data/b data/libraries/c 2>/dev/null; find . -type f | sort"

    outcome = await execute("shell", code, runtime=hiding)

    assert outcome.output.split() == ["./data/libraries/library", "./shown"]


async def test_code_has_no_privilege_and_writes_only_in_three_places(execute):
    code = """
import json, os
status = dict(line.split(":", 1) for line in open("/proc/self/status"))
places = ["/", "/usr", "/etc", "/dev", "/code", "/tmp", "/dev/shm", "/workspace"]
print(json.dumps({
    "is_root": os.getuid() == 0,
    "capabilities": int(status["CapPrm"], 16),
    "can_gain_any": status["NoNewPrivs"].strip() != "1",
    "writable": [each for each in places if os.access(each, os.W_OK)],
    "etc": os.listdir("/etc"),
    "is_niced": os.nice(0) >= 10,
    "oom_score_adj": int(open("/proc/self/oom_score_adj").read()),
}))
"""
    found = json.loads((await execute("python", code)).output)
    harmless = {"alternatives", "fonts", "ld.so.cache", "localtime", "mime.types"}
    assert set(found.pop("etc")) - harmless == {"passwd", "group", "hosts"}
    assert found == {
        "is_root": False,
        "capabilities": 0,
        "can_gain_any": False,
        "writable": ["/tmp", "/dev/shm", "/workspace"],
        "is_niced": True,
        "oom_score_adj": 1000,
    }


async def test_calls_that_would_get_round_a_limit_are_refused(execute):
    code = """
import ctypes, errno, os
libc = ctypes.CDLL(None, use_errno=True)
file, long = os.open("file", os.O_CREAT | os.O_RDWR), ctypes.c_long
for name, *arguments in [
    ("unshare", 0x10000000), ("memfd_create", b"a", 0), ("shmget", 0, 4096, 0o600),
    ("fallocate", file, 0, long(0), long(10)), ("prctl", 1, 0), ("prctl", 4, 0), ("prctl", 3),
]:
    failed = getattr(libc, name)(*arguments) == -1
    print(errno.errorcode[ctypes.get_errno()] if failed else "allowed")
"""
    outcome = await execute("python", code)
    expected = ["EPERM", "ENOSYS", "ENOSYS", "ENOTSUP", "EPERM", "EPERM", "allowed"]
    assert outcome.output.split() == expected
