import json
from uuid import uuid4

import pytest

from agents.models import Token
from agents.runner import workers
from tests.commands.test_backup import succeeds
from tests.support.client import Api
from tests.transfer.samples import linear_chatgpt
from tests.transfer.test_ways_in import sent


@pytest.mark.slow
def test_an_import_that_a_backup_caught_goes_on_after_the_restore(
    start_server, alice, unused, tmp_path, cleanup
):
    token, worker = Token.objects.issue(alice.user), uuid4()
    with workers.alive(worker):
        sent(alice.user, json.dumps([linear_chatgpt("Rivers")]).encode(), worker=worker)
        succeeds("backup", tmp_path / "a.zip")
        alice.user.import_set.all().delete()
    succeeds("restore", tmp_path / "a.zip", **unused)

    api = cleanup.enter_context(Api(start_server(**unused).url, token))

    listed = api.until_ok("/api/conversations", lambda listed: listed["conversations"])
    assert [chat["title"] for chat in listed["conversations"]] == ["Rivers"]
