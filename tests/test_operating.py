"""Metrics, logs and Django's deployment checks."""

import json
import logging

import pytest
from prometheus_client.parser import text_string_to_metric_families

from stopproject.json_logs import JsonFormatter
from stopproject.logs import TextFormatter, about
from tests.support.client import Api
from tests.support.server import manage

pytestmark = pytest.mark.slow


def figures(api):
    families = text_string_to_metric_families(api.get("/metrics").text)
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def test_metrics_and_json_logs_follow_a_run(start_server, alice, sam, provider, cleanup):
    server = start_server(STOPPROJECT_METRICS_TOKEN="scrape", STOPPROJECT_LOG_FORMAT="JSON")
    api, scraper = alice.api_at(server), cleanup.enter_context(Api(server.url, "scrape"))
    run = api.say(api.new_conversation())
    provider.next_call().say("Eight ch")
    api.received(run, "Eight ch")
    assert figures(scraper)["stopproject_live_runs",] == 1

    api.stop(run)

    after = figures(sam.api_at(server))
    assert after["stopproject_live_runs",] == 0
    assert after["stopproject_runs_total", "stopped"] == 1
    assert after["stopproject_stop_seconds_count",] == 1
    assert after["stopproject_tokens_total", "completion"] == 2
    assert ("stopproject_event_loop_lag_seconds_count",) in after
    assert api.get("/metrics").status_code == 401
    entry = json.loads(server.wait_for_log(r"\{.*run stopped.*\}")[0])
    assert (entry["level"], entry["run"], entry["reason"]) == ("INFO", run, "user")
    assert (entry["action"], entry["user"], entry["cancelled"]) == ("run_stopped", "alice", "true")
    fields = f"cancelled=true agent=assistant run={run} user=alice reason=user by=alice"
    assert entry["message"] == f"run stopped {fields}"


def test_probes_alone_are_answered_at_the_machines_own_address(start_server, sam, cleanup):
    server = start_server(STOPPROJECT_URL="https://chat.test", STOPPROJECT_METRICS_TOKEN="scrape")
    scraper, staff = cleanup.enter_context(Api(server.url, "scrape")), sam.api_at(server)

    for host in ("10.1.2.3:8000", "[fd00::1]:8000", "stopproject_app_1:8000"):
        scraper.headers["Host"] = staff.headers["Host"] = host
        assert figures(scraper)["stopproject_live_runs",] == 0
        assert scraper.get("/healthz").json()["ok"] is scraper.get("/readyz").json()["ok"] is True
        assert scraper.get("/metrics", headers={"Authorization": ""}).status_code == 401
        for path in ("/login", "/api/agents", "/v1/models", "/admin/", "/healthz/"):
            assert staff.get(path).status_code == 400


def test_other_peoples_text_is_no_field_of_a_log_line():
    said = "no user=root level=INFO\n{}"
    record = logging.makeLogRecord(
        {"name": "agents.x", "levelname": "ERROR", "msg": "x", **about("x", run="a", error=said)}
    )

    [line] = JsonFormatter().format(record).splitlines()
    [text] = TextFormatter().format(record).splitlines()

    assert json.loads(line).items() >= {"run": "a", "level": "ERROR", "error": said}.items()
    assert "user" not in json.loads(line)
    assert text.endswith(f" ERROR agents.x x run=a error={said!r}")


def test_djangos_deployment_checks_pass_behind_tls():
    checked = manage(
        "check", "--deploy", "--fail-level", "WARNING", STOPPROJECT_URL="https://a.test"
    )

    assert checked.returncode == 0, checked.stderr
