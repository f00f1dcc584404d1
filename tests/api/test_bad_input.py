import json
import socket

import pytest
from websockets.exceptions import ConnectionClosed

from agents.models import Message
from tests.support.waiting import PATIENCE

LIMIT = 4 * 1024 * 1024
SMALL_LIMIT = 32 * 1024


@pytest.mark.parametrize(
    ("body", "status", "error", "words"),
    [
        (b'{"text": ""}', 422, "empty_text", "empty"),
        (b'{"text": " \\n "}', 422, "empty_text", "empty"),
        (json.dumps({"text": "x" * 200_001}).encode(), 413, "too_large", "200,000"),
        (b'{"text": "a\\u0000"}', 422, "invalid_text", "NUL"),
        (b'{"text": "a\\ud800"}', 422, "invalid_text", "surrogate"),
        (b'{"text": "a", "clientId": "\\udc00"}', 422, "invalid_text", "clientId"),
        (b'{"text": "a", "whenBusy": "\\ud800"}', 422, "invalid_request", "whenBusy"),
        (b'{"text": 1}', 422, "invalid_request", "text"),
        (b"{}", 422, "invalid_request", "text"),
        (b"[]", 422, "invalid_request", "must be a JSON object"),
        (b"", 400, "invalid_json", "JSON"),
        (b'{"text": ', 400, "invalid_json", "line 1"),
        (b'{"text": "\xff"}', 400, "invalid_json", "utf-8"),
        (b"[" * 1999, 400, "invalid_json", "not valid JSON"),
        (b"[" * 100_000, 413, "too_large", "2,000"),
        (b'{"text": "a", "attachments": [%b1]}' % (b"1," * 10**6), 413, "too_large", "2,000"),
        (b'{"text": "\\\\", "a": [%b1]}' % (b'"",' * 10**6), 413, "too_large", "2,000"),
        (json.dumps(['"', *[1] * 2000]).encode("utf-16"), 413, "too_large", "2,000"),
        (b'{"text": "a", "attachments": [1]}', 422, "invalid_request", "attachments.0: "),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_bad_message_is_refused_with_its_cause(alice, chat, body, status, error, words):
    response = alice.api.post(f"/api/conversations/{chat}/messages", content=body)

    assert (response.status_code, response.json()["error"]) == (status, error)
    assert words in response.json()["message"]
    assert not Message.objects.exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_json_saved_by_windows_is_read(alice, chat, answering, encoding):
    body = '{"partial": "discard"}\r\n'.encode(encoding)
    form = {"Content-Type": "application/x-www-form-urlencoded"}

    run = alice.api.stop(answering[0], content=body, headers=form)["run"]

    assert run["stop"]["partial"] == "discard"


@pytest.mark.parametrize("piece", ["🙂", ",", '"[', '\\",{'])
def test_the_longest_message_fits_however_it_is_escaped(alice, chat, provider, piece):
    text = piece * (200_000 // len(piece))

    alice.api.ok("POST", f"/api/conversations/{chat}/messages", content=json.dumps({"text": text}))

    assert provider.next_call().messages == [("user", text)]


@pytest.mark.parametrize("bad_id", ["1", "%00", "%ED%A0%80", "x" * 5000, "0" * 32])
@pytest.mark.parametrize(
    "route",
    [
        "GET /api/conversations/{}",
        "POST /api/conversations/{}/messages",
        "GET /api/runs/{}",
        "GET /api/runs/{}/events",
        "POST /api/runs/{}/stop",
        "POST /api/agent/{}/abort",
        "GET /api/{}/",
    ],
)
def test_a_malformed_id_is_a_json_404(alice, route, bad_id):
    method, path = route.format(bad_id).split()

    response = alice.api.request(method, path, json={"text": "Hi"})

    assert response.status_code == 404
    assert response.json()["error"].endswith("_not_found")


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ({"json": {"partial": "some"}}, 422),
        ({"data": {"partial": "some"}}, 422),
        ({"content": "{"}, 400),
        ({"content": "null"}, 422),
        ({"json": {"partial": "keep", "note": "x" * SMALL_LIMIT}}, 413),
        ({"content": "x", "headers": {"Content-Type": "multipart/form-data"}}, 400),
        ({"data": {str(number): "x" for number in range(1001)}}, 400),
    ],
)
def test_bad_options_stop_nothing(alice, answering, options, status):
    response = alice.api.post(f"/api/runs/{answering[0]}/stop", **options)

    assert (response.status_code, set(response.json())) == (status, {"error", "message"})
    assert alice.api.run(answering[0])["state"] == "running"


@pytest.mark.parametrize(
    "path",
    [
        *("/api/join", "/api/password/forgot", "/api/password/reset", "/login", "/admin/login/"),
        *("/join", "/password/forgot", "/password/reset", "/language", "/setup/upload"),
    ],
)
def test_what_needs_no_sign_in_takes_only_a_small_body(visitor, path):
    response = visitor.post(path, content=iter([b"x" * (SMALL_LIMIT + 1)]))

    assert (response.status_code, response.json()["error"]) == (413, "too_large")
    assert "32,768" in response.json()["message"]


def test_a_large_form_is_not_parsed_for_a_visitor(visitor, chat):
    response = visitor.post(f"/chats/{chat}/rename", data={"title": "x" * SMALL_LIMIT})

    assert (response.status_code, response.json()["error"]) == (401, "not_signed_in")


def test_a_large_message_closes_the_status_socket(alice):
    with alice.site.socket() as socket:
        socket.connection.send("x" * (SMALL_LIMIT + 1))

        with pytest.raises(ConnectionClosed):
            socket.until(lambda message: message["type"] == "error")


def test_a_completion_of_too_many_values_is_refused_and_the_longest_history_is_not(alice, provider):
    provider.answer_with(lambda call: call.say("Hi").finish())

    def status_for(parts, messages):
        message = {"role": "user", "content": [{"type": "text", "text": "a"}] * parts}
        body = {"model": "assistant", "messages": [message] * messages}
        return alice.api.post("/v1/chat/completions", json=body).status_code

    assert (status_for(1, 10_000), status_for(50_000, 1)) == (200, 413)


def test_a_completion_that_is_no_object_is_told_so(alice):
    refusal = alice.api.post("/v1/chat/completions", json=[]).json()["error"]

    assert refusal["message"] == "The body must be a JSON object."


def test_an_upload_without_a_file_names_the_field(alice):
    refusal = alice.api.post("/api/attachments/upload", files={"other": b"a"}).json()

    assert refusal == {"error": "invalid_request", "message": "file: Field required."}


def test_a_foreign_last_event_id_is_refused(alice, answering):
    response = alice.api.get(f"/api/runs/{answering[0]}/events", headers={"Last-Event-ID": "-1"})

    assert response.status_code == 400


def test_a_wrong_method_is_a_json_405(alice):
    response = alice.api.get("/api/agent/assistant/abort")

    assert (response.status_code, response.headers["Allow"]) == (405, "POST")
    assert response.json()["error"] == "method_not_allowed"


@pytest.mark.parametrize(
    "rest",
    [
        b"Content-Length: 10000000000\r\nExpect: 100-continue\r\n\r\n",
        b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%b" % (2 * LIMIT, b"x" * (LIMIT + 1)),
    ],
    ids=["declared", "chunked"],
)
def test_an_oversized_body_is_refused_before_it_has_all_been_sent(server, rest):
    with socket.create_connection(("127.0.0.1", server.port), PATIENCE) as client:
        client.sendall(b"POST /api/conversations HTTP/1.1\r\nHost: localhost\r\n" + rest)

        assert client.recv(4096).startswith(b"HTTP/1.1 413 ")


def test_a_client_that_sends_an_oversized_body_whole_still_reads_the_refusal(alice):
    response = alice.api.post("/api/conversations", content=b"x" * (3 * LIMIT))

    assert (response.status_code, response.json()["error"]) == (413, "too_large")


@pytest.mark.parametrize(
    "kind", ["application/x-www-form-urlencoded; charset=latin1", "text/plain; a*=bogus''%41"]
)
@pytest.mark.parametrize("path", ["/api/agent/assistant/abort", "/login"])
def test_a_content_type_that_django_cannot_read_is_a_400(alice, path, kind):
    assert alice.site.post(path, content="a=b", headers={"Content-Type": kind}).status_code == 400


def test_half_a_surrogate_pair_in_a_name_is_refused(sam):
    assert sam.api.put("/api/allowances", content=r'{"user": "\ud800"}').status_code == 422
    assert (
        sam.api.patch("/api/agents/assistant", content=r'{"groups": ["\ud800"]}').status_code == 422
    )
