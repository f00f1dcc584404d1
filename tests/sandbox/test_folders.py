"""The tests change a folder from the host, in the ways that code could from inside."""

import asyncio
import hashlib
import mmap
import os
import random
import shutil
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

import pytest

from agents.errors import ToolError
from agents.sandbox import folders as pool
from agents.sandbox.folders import Folders, Scan


def contents(files):
    return {path: (hashlib.sha256(data).hexdigest(), len(data)) for path, data in files.items()}


async def bring(folder, files, empty_folders=()):
    """Returns the paths that had to be copied."""
    copied = []

    async def copy(path, target):
        copied.append(path)
        target.write(files[path])

    await folder.bring_to(contents(files), empty_folders, copy)
    return copied


def on_disk(folder):
    found = [path for path in folder.path.rglob("*") if path.is_file() and not path.is_symlink()]
    return {str(path.relative_to(folder.path)): path.read_bytes() for path in found}


@pytest.fixture
async def folders(tmp_path):
    folders = Folders(tmp_path / "root", max_files=20, max_bytes=1000)
    yield folders
    await folders.close()
    assert list(tmp_path.glob("root/*")) == []


@pytest.fixture
async def leased(folders):
    async with folders.lease("chat") as folder:
        yield folder


async def test_a_warm_folder_copies_only_what_differs(folders):
    files = {"a": b"1", "d/b": b"2", "d/e/c": b"3"}
    async with folders.lease("chat") as folder:
        assert await bring(folder, files, ["x/y"]) == list(files)
        (folder.path / "made").write_bytes(b"4")
        assert await folder.scan() == Scan(contents(files | {"made": b"4"}), ["x/y"], [])

    files = {"a": b"1", "d": b"now a file", "made": b"4"}
    async with folders.lease("chat") as folder:
        assert await bring(folder, files) == ["d"]
        assert on_disk(folder) == files
        assert await folder.scan() == Scan(contents(files), [], [])
        assert os.access(folder.path / "made", os.X_OK)


async def test_a_scan_hashes_only_what_changed(leased, monkeypatch):
    await bring(leased, {"a": b"1", "b": b"2"})
    (leased.path / "b").write_bytes(b"3")
    hashes, sha256 = [], hashlib.sha256
    monkeypatch.setattr(hashlib, "sha256", lambda: hashes.append(1) or sha256())
    await leased.scan()
    assert len(hashes) == 1


@pytest.mark.parametrize("disk", [None, "/dev/shm"])
async def test_a_change_that_keeps_size_and_time_is_seen(cleanup, disk):
    folders = Folders(Path(cleanup.enter_context(tempfile.TemporaryDirectory(dir=disk))), 9, 9)
    async with folders.lease("chat") as folder:
        await bring(folder, {"a": b"1", "b": b"1"})
        before = (folder.path / "a").stat()
        (folder.path / "a").write_bytes(b"2")
        os.utime(folder.path / "a", ns=(before.st_atime_ns, before.st_mtime_ns))
        with (folder.path / "b").open("r+b") as file, mmap.mmap(file.fileno(), 1) as mapped:
            mapped[0] += 1
        assert (await folder.scan()).files == contents({"a": b"2", "b": b"2"})
    await folders.close()


async def test_links_and_pipes_are_left_out_and_never_followed(leased, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir(mode=0o700)
    (outside / "b").write_bytes(b"secret")
    files = {"a": b"1", "d/b": b"2"}
    await bring(leased, files)
    shutil.rmtree(leased.path)
    leased.path.mkdir()
    (leased.path / "a").symlink_to(outside / "b")
    (leased.path / "d").symlink_to(outside)
    os.mkfifo(leased.path / "pipe\udcff")

    assert await leased.scan() == Scan({}, [], ["a", "d", "pipe\ufffd"])
    await bring(leased, files)
    assert await leased.scan() == Scan(contents(files), [], [])
    assert (outside / "b").read_bytes() == b"secret"
    assert outside.stat().st_mode & 0o777 == 0o700


async def test_hard_links_become_files_of_their_own(leased):
    await bring(leased, {"a": b"1"})
    (leased.path / "b").hardlink_to(leased.path / "a")
    assert (await leased.scan()).files == contents({"a": b"1", "b": b"1"})
    await bring(leased, {"a": b"1", "b": b"1"})
    (leased.path / "b").write_bytes(b"2")
    assert on_disk(leased) == {"a": b"1", "b": b"2"}


def nest(path, levels):
    fd = os.open(path, os.O_RDONLY)
    for _ in range(levels):
        os.mkdir("deep", dir_fd=fd)
        fd, parent = os.open("deep", os.O_RDONLY, dir_fd=fd), fd
        os.close(parent)
    os.close(fd)


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda path: [(path / str(n)).touch() for n in range(20)], "can hold 20 files"),
        (lambda path: [(path / str(n)).mkdir() for n in range(100)], "can hold 20 files"),
        (lambda path: os.truncate(path / "a", 2**40), "would be 1,048,576.0 MB"),
        (lambda path: nest(path, 1000), "nested too deeply"),
    ],
    ids=["files", "folders", "sparse", "deep"],
)
async def test_too_much_is_refused_and_then_cleared_away(leased, spoil, reason):
    await bring(leased, {"a": b"1"})
    spoil(leased.path)
    with pytest.raises(ToolError, match=reason):
        await leased.scan()
    await bring(leased, {"a": b"1"})
    assert await leased.scan() == Scan(contents({"a": b"1"}), [], [])


async def test_a_workspace_that_came_over_the_limits_can_still_be_read(leased):
    files = {str(number): bytes(100) for number in range(100)}
    await bring(leased, files)
    assert (await leased.scan()).files == contents(files)


async def test_a_bad_path_a_short_copy_and_a_full_disk_are_refused(leased):
    async def copy_nothing(path, target):
        pass

    for path in ("../a", "/a", "a//b"):
        with pytest.raises(ToolError, match="not a path within"):
            await bring(leased, {path: b""})
    with pytest.raises(ToolError, match="damaged"):
        await leased.bring_to(contents({"a": b"1"}), [], copy_nothing)
    with pytest.raises(ToolError, match="too full"):
        await leased.bring_to({"a": ("digest", 2**60)}, [], copy_nothing)


async def test_an_interrupted_copy_cannot_write_into_the_next_lease(folders):
    targets = asyncio.Queue()

    async def stall(path, target):
        target.write(b"half")
        targets.put_nowait(target)
        await asyncio.Future()

    async def call():
        async with folders.lease("chat") as folder:
            await folder.bring_to(contents({"a": b"whole"}), [], stall)

    task = asyncio.create_task(call())
    target = await targets.get()
    task.cancel()
    await asyncio.wait([task])

    async with folders.lease("chat") as folder:
        await bring(folder, {"a": b"whole"})
        with pytest.raises(ValueError, match="closed file"):
            target.write(b"late")
        assert on_disk(folder) == {"a": b"whole"}


async def test_a_cancel_does_not_wait_for_a_hash(leased, monkeypatch):
    hashing, go_on, sha256 = threading.Event(), threading.Event(), hashlib.sha256

    def slow_hash():
        hashing.set()
        go_on.wait(45)
        return sha256()

    await bring(leased, {})
    (leased.path / "a").write_bytes(b"1")
    with monkeypatch.context() as patch:
        patch.setattr(hashlib, "sha256", slow_hash)
        task = asyncio.create_task(leased.scan())
        await asyncio.to_thread(hashing.wait)
    task.cancel()
    await asyncio.wait([task])
    assert task.cancelled()

    go_on.set()
    await bring(leased, {"b": b"2"})
    assert on_disk(leased) == {"b": b"2"}


async def test_a_failed_call_is_cleared_away_but_the_folder_stays_warm(folders):
    async with folders.lease("chat") as folder:
        await bring(folder, {"a": b"1"})
        (folder.path / "junk").touch()
    while (folder.path / "junk").exists():  # noqa: ASYNC110
        await asyncio.sleep(0.01)
    async with folders.lease("chat") as folder:
        assert await bring(folder, {"a": b"1"}) == []


async def test_parallel_calls_and_other_chats_have_folders_of_their_own(folders):
    async with folders.lease("chat") as first, folders.lease("chat") as second:
        pass
    async with folders.lease("other") as third:
        assert len({first.path, second.path, third.path}) == 3
        assert third.path.parent.stat().st_mode & 0o777 == 0o700


async def test_folders_go_when_forgotten_too_many_too_large_or_long_idle(folders, monkeypatch):
    paths = {}

    async def use(chat, size=1):
        async with folders.lease(chat) as folder:
            await bring(folder, {"a": bytes(size)})
            paths[chat] = folder.path

    async def kept():
        await folders.tidy()
        return "".join(chat for chat, path in paths.items() if path.exists())

    monkeypatch.setattr(pool, "MAX_IDLE_FOLDERS", 4)
    monkeypatch.setattr(pool, "MAX_IDLE_BYTES", 100)
    for chat in "abcde":
        await use(chat)
    assert await kept() == "bcde"
    folders.forget("c")
    async with folders.lease("d"):
        folders.forget("d")
        assert await kept() == "bde"
    assert await kept() == "be"
    await use("f", size=99)
    assert await kept() == "ef"
    monkeypatch.setattr(pool, "MAX_IDLE_SECONDS", 0)
    assert await kept() == ""


async def test_a_root_that_was_deleted_is_made_again(folders, tmp_path):
    for _ in range(2):
        async with folders.lease("chat") as folder:
            assert await bring(folder, {"a": b"1"}) == ["a"]
            await folder.scan()
        shutil.rmtree(tmp_path / "root")


async def test_any_mix_of_changes_and_failed_calls_leaves_exactly_what_is_asked(folders):
    dice = random.Random(16)
    names = ["a", "b", "a/a", "a/b", "b/a/a"]
    changes = [
        lambda path, _: path.write_bytes(dice.randbytes(1)),
        lambda path, _: path.mkdir(parents=True),
        lambda path, _: path.unlink(),
        lambda path, _: shutil.rmtree(path),
        lambda path, other: path.rename(other),
        lambda path, other: path.hardlink_to(other),
        lambda path, other: path.symlink_to(other),
    ]
    versions = [({}, [])]
    for _ in range(150):
        files, empty_folders = dice.choice(versions[-4:])
        async with folders.lease("chat") as folder:
            await bring(folder, files, empty_folders)
            assert on_disk(folder) == files
            assert await folder.scan() == Scan(contents(files), empty_folders, [])
            await bring(folder, files, empty_folders)
            for change in dice.choices(changes, weights=[4, 2, 1, 1, 1, 1, 1], k=5):
                with suppress(OSError):
                    change(*(folder.path / name for name in dice.sample(names, 2)))
            if dice.random() < 0.7:
                scan = await folder.scan()
                assert scan.files == contents(on_disk(folder))
                versions.append((on_disk(folder), scan.empty_folders))
