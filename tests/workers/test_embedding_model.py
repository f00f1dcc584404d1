import pytest

from agents.models import Document
from tests.support import tiny_encoder
from tests.support.waiting import eventually
from tests.workers.conftest import on_another_machine

pytestmark = pytest.mark.postgres


def test_workers_that_share_no_disk_each_fetch_the_model_and_search_by_meaning(
    start_server, tmp_path, hub, equip, sam, alice, result_of
):
    equip("assistant", "search_knowledge")
    hub.files = tiny_encoder.files()
    local = {"STOPPROJECT_EMBEDDINGS": "on", "HF_ENDPOINT": hub.url}
    servers = [start_server(**on_another_machine(tmp_path / name), **local) for name in "ab"]
    files = {"file": ("pets.txt", b"Bring your dog")}

    sam.api_at(servers[0]).ok("POST", "/api/agents/assistant/documents/upload", files=files)

    eventually(Document.objects.filter(state="ready", embedded_count=1).exists)
    for server in servers:
        site = sam.site_at(server)
        eventually(lambda s=site: "Downloading" not in s.get("/manage/agents/assistant").text)
        found = result_of(("search_knowledge", {"query": "puppy"}), api=alice.api_at(server))
        assert "Bring your dog" in found
    assert len(hub.ranges) == 2 * len(hub.files)
