import re
import signal
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import psycopg
import pytest

from agents.models import Provider, Run, Worker
from tests.local.test_supervisor import WEIGHTS, is_running
from tests.support.client import Http
from tests.support.server import manage
from tests.support.services import free_port
from tests.support.waiting import PATIENCE, eventually
from tests.workers.conftest import begin_answer

pytestmark = pytest.mark.postgres


def test_machines_that_start_together_migrate_once_and_print_one_link(
    start_server, postgres, tmp_path
):
    url = postgres.new_database("together")
    shared = {"DATABASE_URL": url, "STOPPROJECT_SECRET_KEY": "s" * 50}
    with ThreadPoolExecutor() as pool:
        servers = list(
            pool.map(lambda n: start_server(**shared, STOPPROJECT_DATA_DIR=tmp_path / n), "ab")
        )

    assert len({server.wait_for_log(r"/setup/\w+")[0] for server in servers}) == 1
    with psycopg.connect(url) as database:
        applied = database.execute("SELECT app, name FROM django_migrations").fetchall()
    assert len(applied) == len(set(applied)) > 10
    stranger = manage("serve", "--port", "0", DATABASE_URL=url, STOPPROJECT_DATA_DIR=tmp_path / "c")
    assert "same STOPPROJECT_SECRET_KEY" in stranger.stderr
    alone = manage("serve", **shared, REDIS_URL="", STOPPROJECT_DATA_DIR=tmp_path / "c")
    assert "Set REDIS_URL" in alone.stderr
    in_use = manage("restore", "any", DATABASE_URL=url, STOPPROJECT_DATA_DIR=tmp_path / "c")
    assert "is in use" in in_use.stderr


def test_a_database_that_cannot_be_used_is_refused_in_words(postgres):
    closed = f"postgresql://test:pg-secret@127.0.0.1:{free_port()}/x"
    latin = postgres.new_database("latin", "ENCODING LATIN1 TEMPLATE template0")

    for url, words in [(closed, "Connection refused"), (latin, "UTF8")]:
        refused = manage("serve", DATABASE_URL=url).stderr
        assert words in refused
        assert not re.search("Traceback|pg-secret", refused)


def test_workers_share_one_port_and_one_that_ends_is_replaced(start_server, alice, provider):
    others = set(Worker.objects.values_list("pk", flat=True))
    server = start_server("--workers", "2", STOPPROJECT_METRICS_TOKEN="m", STOPPROJECT_DRAIN=600)
    first, second = psutil.Process(server.process.pid).children()

    def answered_by(worker, other):
        other.suspend()
        try:
            return begin_answer(alice.api_at(server), provider)
        finally:
            other.resume()

    (_, drained, call), (_, killed, _) = answered_by(first, second), answered_by(second, first)
    assert Run.objects.exclude(worker__in=others).values("worker").distinct().count() == 2
    with Http(server.url, headers={"Authorization": "Bearer m"}) as scraper:
        assert "stopproject_live_runs 2.0" in scraper.get("/metrics").text

    first.terminate()
    eventually(lambda: "LISTEN" not in {c.status for c in first.net_connections()})
    _, sent_meanwhile, _ = begin_answer(alice.api_at(server), provider)
    call.finish()
    assert alice.api_at(server).ended(drained)["state"] == "done"
    second.kill()

    api = alice.api_at(server)
    # Their replacements are not forked, and so take far longer to start than any other server.
    assert api.get("/healthz", timeout=2 * PATIENCE).is_success
    assert {api.ended(run)["error"]["code"] for run in (killed, sent_meanwhile)} == {"worker_lost"}
    replacements = psutil.Process(server.process.pid).children()
    server.end(signal.SIGKILL)
    eventually(lambda: not any(map(is_running, replacements)))
    with pytest.raises(httpx.TransportError):
        api.get("/healthz")


def test_workers_share_one_local_model_and_end_together(start_server, sam, fake_llama, tmp_path):
    (gguf := tmp_path / "shared.gguf").write_bytes(WEIGHTS)
    hosted = Provider.objects.create(name="Hosted", base_url="http://127.0.0.1/v1", model="m")
    (local := Provider(kind="local", name="Local", gguf_path=gguf)).save_as_default()
    server = start_server("--workers", "2")
    supervisor, api, sites = psutil.Process(server.process.pid), sam.api_at(server), []
    for worker in supervisor.children():
        worker.suspend()
        sites.append(sam.site_at(server))
        worker.resume()

    def workers_that_say(words):
        return sum(words in site.get("/model/progress").text for site in sites)

    eventually(lambda: workers_that_say("shared is ready") == 2)
    api.ok("PATCH", f"/api/providers/{hosted.pk}", json={"isDefault": True})
    eventually(lambda: workers_that_say("shared") == 0)
    api.ok("PATCH", f"/api/providers/{local.pk}", json={"isDefault": True})
    eventually(lambda: workers_that_say("shared is ready") == 2)

    family = supervisor.children(recursive=True)
    assert len(family) == 4  # Two workers, and one llama.cpp with its keeper.
    assert server.end() == 0
    eventually(lambda: not any(map(is_running, family)))
    assert "Traceback" not in server.log
