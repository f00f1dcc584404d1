"""A worker for a test to kill. It runs the shell code that it is given, as the given user."""

import asyncio
import os
import sys
from pathlib import Path

import anyio

from agents.sandbox.folders import Folders
from agents.sandbox.running import run
from agents.sandbox.runtime import Runtime


async def main(bwrap, root, user, *calls):
    await anyio.to_thread.run_sync(asyncio.get_running_loop().is_running)
    await asyncio.to_thread(int)  # These import what the other user may not be able to read.
    if int(user) != os.getuid():
        os.setgroups([])
        os.setgid(int(user))
        os.setuid(int(user))
    runtime = Runtime(Path(bwrap), Path("/usr/bin/python3"), (), {})
    folders = Folders(Path(root), max_files=10, max_bytes=1000)
    for code in calls:
        async with folders.lease("chat") as folder:
            await folder.bring_to({}, [], copy=None)
            await run(runtime, "shell", code, folder.path, lambda text: os.write(1, text.encode()))
            print(*(await folder.scan()).files, flush=True)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
