"""Code that is at work until it is killed, and its processes as the host sees them."""

from contextlib import suppress

import psutil

from tests.support.workspace import shell

# It has changed one file and half written another, and a child of its has detached.
MIDWAY = shell("""
    echo changed > kept.txt; echo half > half.txt
    (trap '' TERM HUP INT; setsid sleep 61 >/dev/null 2>&1 &)
    echo midway; sleep 62
""")


def until_output(api, run, text):
    def is_printed(step):
        return step["state"] == "running" and text in step["output"]

    api.until(run, lambda run: any(map(is_printed, run["steps"])))


def processes_midway(api, run, server):
    until_output(api, run, "midway")
    children = psutil.Process(server.process.pid).children()
    [sandbox] = (child for child in children if child.name() == "bwrap")
    processes = [sandbox, *sandbox.children(recursive=True)]
    assert ["sleep", "61"] in [process.cmdline() for process in processes]
    return processes


def are_dead(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                return False
    return True
