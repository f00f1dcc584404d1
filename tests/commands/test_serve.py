"""Starting, ending and dying, with real processes."""

import signal
import socket
import sqlite3
import sys
from contextlib import closing

import pytest
from websockets.sync.client import connect

from agents.models import Message, Piece, Run
from tests.support.client import PASSWORD, Api, Http, Site
from tests.support.server import MANAGE, Server, environment, manage
from tests.support.services import accepts_connections, free_port
from tests.support.waiting import eventually

ADMIN = {"username": "root", "password1": PASSWORD, "password2": PASSWORD}
DAPHNE = [sys.executable, "-m", "daphne", "-p", "{port}", "stopproject.asgi:application"]
RUNSERVER = [*MANAGE, "runserver", "--noreload", "{port}"]
SERVE = [*MANAGE, "serve", "--port", "{port}"]


@pytest.fixture
def launch(cleanup):
    def start(command):
        port = free_port()
        server = Server([word.format(port=port) for word in command], environment(), f"({port})")
        cleanup.callback(server.end)
        eventually(lambda: accepts_connections(port))
        return server

    return start


def test_an_empty_folder_becomes_a_working_install(start_server, scripted, tmp_path, cleanup):
    variables = {"STOPPROJECT_DATA_DIR": tmp_path / "new", "OPENAI_BASE_URL": scripted.url}
    variables |= {"DATABASE_URL": "", "REDIS_URL": ""}
    token = manage("token", "carol", **variables).stdout
    server = start_server(**variables, OPENAI_API_KEY="sk-env")
    link = server.wait_for_log(r"/setup/\w+")[0]
    assert "Preparing the database" not in server.log  # The token's command has done that.
    site = cleanup.enter_context(Site(server.url))
    api = cleanup.enter_context(Api(server.url, token.removesuffix("\n")))

    assert site.get("/healthz").status_code == 200
    team = {agent["id"]: agent["delegates"] for agent in api.get("/api/agents").json()["agents"]}
    assert (team["assistant"], team["coordinator"]) == ([], ["researcher", "writer", "analyst"])
    opened = {tool["name"] for tool in api.ok("GET", "/api/tools")["tools"]}
    assert opened & {"web_search", "fetch_url", "run_code"} == {"web_search"}
    assert "no admin yet" in site.get("/login").text
    assert site.get(link + "x").status_code == 404
    assert "too short" in site.submit(link, **ADMIN | {"password1": "a", "password2": "a"}).text
    assert site.submit(link, **ADMIN).status_code == 302
    assert site.get("/people").status_code == 200
    assert site.get(link).status_code == 404
    api.say(api.new_conversation("assistant"))
    call = scripted.next_call()
    assert (call.body["model"], call.headers["Authorization"]) == ("scripted", "Bearer sk-env")
    with closing(sqlite3.connect(tmp_path / "new" / "stopproject.sqlite3")) as database:
        assert database.execute("PRAGMA journal_mode").fetchone() == ("wal",)
        assert "sk-env" not in "".join(database.iterdump())
    assert not (tmp_path / "new" / "models").exists()


@pytest.mark.parametrize(
    "command", [SERVE, DAPHNE, RUNSERVER], ids=["serve", "daphne", "runserver"]
)
@pytest.mark.slow
def test_on_sigterm_live_runs_are_stopped_and_saved(launch, alice, provider, command):
    server = launch(command)
    api = alice.api_at(server)
    assert api.get("/static/css/base.css").status_code == 200
    with api.say_streamed(api.new_conversation()) as events:
        call = provider.next_call().say("Once")
        events.until_text("Once")

        assert server.end() == 0, server.log

        if command is SERVE:
            assert events.last().name == "stopped"
    call.wait_for_hang_up()
    assert Run.objects.values_list("state", "stop__reason").get() == ("stopped", "shutdown")
    assert Message.objects.get(state="stopped").text == "Once"
    assert "Traceback" not in server.log


@pytest.mark.slow
def test_after_a_kill_the_next_start_closes_out_its_runs(start_server, alice, provider):
    server = start_server()
    api = alice.api_at(server)
    chat = api.new_conversation()
    run = api.say(chat)
    provider.next_call().say("Once")
    eventually(Piece.objects.filter(text="Once").exists)
    server.end(signal.SIGKILL)

    api = alice.api_at(start_server())

    assert api.run(run)["error"]["code"] == "worker_lost"
    assert api.messages(chat)[-1] == ("assistant", "Once", "failed")
    api.say(chat, "Again")
    assert provider.next_call().messages[-1] == ("user", "Again")


@pytest.mark.slow
def test_a_second_process_leaves_live_runs_alone_and_can_watch_and_stop_them(
    start_server, alice, answering
):
    run, call = answering
    elsewhere = alice.api_at(start_server())
    elsewhere.received(run, "Once upon")

    assert elsewhere.stop(run)["aborted"] is True

    call.wait_for_hang_up()
    assert elsewhere.ended(run)["state"] == "stopped"


@pytest.mark.slow
def test_on_loopback_a_foreign_host_name_is_refused(start_server, assistant):
    with Http(start_server().url, headers={"Host": "gpu-box:8000"}) as client:
        assert client.get("/login").status_code == 400


@pytest.mark.parametrize(
    ("arguments", "variables", "host", "origin"),
    [
        (["--host", "0.0.0.0"], {}, "gpu-box:8000", "http://gpu-box:8000"),
        ([], {"STOPPROJECT_URL": "https://chat.test"}, "chat.test", "https://chat.test"),
    ],
)
@pytest.mark.slow
def test_a_teammate_can_use_another_address(
    start_server, alice, arguments, variables, host, origin
):
    server = start_server(*arguments, **variables)
    with Site(server.url) as site:
        site.get("/login")
        csrf = site.cookies["csrftoken"]
        headers = {"Host": host, "Origin": origin, "X-CSRFToken": csrf}
        credentials = {"username": "alice", "password": PASSWORD}
        response = site.post(
            "/login", data=credentials, headers=headers | {"Cookie": f"csrftoken={csrf}"}
        )
    [session] = [cookie for cookie in response.cookies.jar if cookie.name == "sessionid"]

    assert session.secure is origin.startswith("https")
    with connect(
        f"ws://{host}/ws/status",
        sock=socket.create_connection(("127.0.0.1", server.port)),
        origin=origin,
        additional_headers={"Cookie": f"sessionid={session.value}"},
    ) as connection:
        assert "computeStatus" in connection.recv()


def test_what_cannot_be_served_is_refused_in_words(assistant):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        busy = manage("serve", "--port", str(taken.getsockname()[1]))
    several = manage("serve", "--workers", "2", REDIS_URL="")

    assert (busy.returncode, several.returncode) == (1, 1)
    assert "already in use" in busy.stderr
    assert "PostgreSQL and Redis" in several.stderr
    assert "REDIS_URL" in several.stderr
    assert "Traceback" not in busy.stderr + several.stderr
