from django.conf import settings

from tests.chats.test_attachments import PNG, upload


def test_a_browser_may_store_nothing_but_static_files(root, provider):
    chat = root.api.new_conversation()
    file = upload(root.site, "a.png", PNG).json()["id"]
    root.api.stop(root.api.say(chat))
    question = root.api.ok("GET", f"/api/conversations/{chat}")
    paths = [
        f"/api/attachments/{file}",
        f"/api/conversations/{chat}/export?format=json",
        f"/chats/{chat}",
        f"/chats/{chat}/changes",
        f"/chats/{chat}/earlier/{question['messages'][0]['id']}",
        "/console/live",
        "/manage/agents/assistant/documents",
        "/status",
    ]

    for path in paths:
        response = root.site.get(path)
        assert (response.status_code, "no-store" in response.headers["Cache-Control"]) == (
            200,
            True,
        ), path
    assert "no-store" not in root.site.get("/static/js/app.js").headers.get("Cache-Control", "")


def test_a_static_file_is_the_same_each_time_and_not_sent_to_one_who_has_it(visitor):
    path = "/static/vendor/htmx/htmx.min.js"
    whole = (settings.STATICFILES_DIRS[0] / path.removeprefix("/static/")).read_bytes()

    first, second = visitor.get(path), visitor.get(path)
    current = visitor.get(path, headers={"If-None-Match": first.headers["ETag"]})
    outdated = visitor.get(path, headers={"If-None-Match": '"earlier"'})
    part = visitor.get(path, headers={"Range": "bytes=0-9"})

    assert first.content == second.content == outdated.content == whole
    assert second.headers == first.headers
    assert (current.status_code, current.content) == (304, b"")
    assert (part.status_code, part.content) == (206, whole[:10])
    assert [visitor.get("/static/none.js").status_code for _ in range(2)] == [404, 404]
