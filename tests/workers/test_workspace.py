import pytest

from tests.support.running_code import MIDWAY, are_dead, processes_midway
from tests.support.sandbox import wait_for_sandbox
from tests.support.workspace import attach, shell, workspace_of

pytestmark = pytest.mark.postgres


def test_workers_that_share_no_disk_take_turns_with_one_workspace(
    alice, chat, provider, equip, far, sandbox_server, result_of
):
    equip("assistant", "run_code")
    far_api = alice.api_at(wait_for_sandbox(far))
    attach(alice.api, chat, provider, {"kept.txt": b"1"})

    result_of(shell("printf 2 >> kept.txt; head -c 2500000 /dev/zero > big"), api=far_api)
    assert result_of(shell("printf 3 >> kept.txt; wc -c < big")).startswith("2500000\n")
    assert result_of(shell("cat kept.txt; rm big"), api=far_api).startswith("123\n")
    alice.api.ok("POST", f"/api/runs/{result_of.run['id']}/undo")

    run = far_api.say(chat)
    provider.next_call().use(MIDWAY)
    processes = processes_midway(far_api, run, far)
    alice.api.stop(run)

    assert (alice.api.ended(run)["steps"][-1]["state"], are_dead(processes)) == ("stopped", True)
    assert workspace_of(far_api, chat) == {"kept.txt": b"123", "big": bytes(2_500_000)}
