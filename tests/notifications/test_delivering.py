"""Mail and webhooks, against servers on loopback."""

import asyncio
import socket
import threading
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.contrib.auth.models import User
from django.db import connections
from django.utils import timezone

from agents.chats import unread
from agents.errors import RunFailure
from agents.models import Conversation, Delivery, Notification, NotificationSettings
from agents.notifications import delivering, ways
from agents.runs import notifying
from tests.notifications.conftest import finish

PAGE = "/settings/notifications"


@pytest.fixture
def choose(alice, client, settings, webhook, mail_server, monkeypatch):
    """Saves the page's form. What is then queued is not due for any server but the test itself."""
    monkeypatch.setattr(notifying, "GRACE", timedelta(minutes=30))
    settings.FETCH_ALLOW = {("127.0.0.1", webhook.port)}
    settings.SENDS_MAIL, settings.EMAIL_BACKEND = True, "agents.people.mail.MailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = mail_server.server_address
    User.objects.update(email="alice@example.com")
    client.force_login(alice.user)

    def choose(**fields):
        return client.post(PAGE, {"kinds": Notification.Kind.values, **fields}, follow=True).text

    return choose


@pytest.fixture
def deliver(alice, monkeypatch):
    """Has two workers race for the next delivery, an hour later than the last."""

    async def race(way):
        await asyncio.gather(*(delivering.deliver_next(alice.user.pk, way) for _ in range(2)))

    def deliver(way="webhook"):
        later = timezone.now() + timedelta(hours=1)
        monkeypatch.setattr(timezone, "now", lambda: later)
        asyncio.run(race(way))

    return deliver


def problem(way="webhook"):
    return getattr(NotificationSettings.objects.get(), f"{way}_problem")


def test_a_server_calls_back_without_chat_text_and_past_a_slow_webhook(
    alice, bob, provider, allowed_webhook, server
):
    webhook, path = allowed_webhook, "/api/me/notifications"
    bob.api.ok("PATCH", path, json={"webhookUrl": f"http://{webhook.host}/slow"})
    saved = alice.api.ok("PATCH", path, json={"webhookUrl": webhook.url})
    for api in (bob.api, alice.api):
        chat = api.new_conversation()
        run = api.say(chat, "Merger plan")
        provider.next_call().say("Sell in May").finish()
        api.ended(run)

    posts = {post.path: post.body for post in (webhook.next_post(), webhook.next_post())}
    tests = alice.api.ok("POST", f"{path}/test")["deliveries"]

    body, stored = posts["/hook-secret"], NotificationSettings.objects.values()
    assert (body["kind"], body["runId"], body["url"]) == ("done", run, f"{server.url}/chats/{chat}")
    assert not any(text in str(body) for text in ("Merger", "Sell"))
    assert tests == [{"way": "webhook", "problem": None}]
    assert saved["webhookHost"] == webhook.host
    assert "hook-secret" not in f"{saved}{server.log}{list(stored)}"


def test_a_mail_leads_to_the_chat_and_holds_none_of_it(choose, deliver, conversation, mail_server):
    assert "A test mail has been sent." in choose(by_mail="on", test="")
    finish(conversation)

    deliver("mail")

    test, mail = mail_server.next_mail(), mail_server.next_mail()
    assert test["Subject"] == "This is a test of your notifications"
    assert (mail["To"], mail["Subject"]) == ("alice@example.com", "Assistant has finished")
    assert f"http://testserver/chats/{conversation.pk}" in mail.get_content()
    assert not any(text in str(mail) for text in ("Merger", "Sell"))


def test_text_is_sent_if_asked_once_and_cut(choose, deliver, conversation, webhook, mail_server):
    url = webhook.url.replace("//", "//me:pass@")
    page = choose(webhook_url=url, by_mail="on", includes_text="on")
    finish(conversation, "<!channel> @all " + "x" * 600)
    deliver(), deliver("mail")
    finish(conversation, failure=RunFailure("broken", "It broke."))
    deliver()

    done, failed = webhook.next_post(), webhook.next_post()
    assert (done.body["title"], len(done.body["excerpt"])) == ("Merger plan", 500)
    assert not any(mention in done.body["text"] for mention in ("<!channel>", "@all"))
    assert done.headers["Authorization"] == "Basic bWU6cGFzcw=="
    assert failed.body["excerpt"] == "It broke."
    assert "<!channel> @all" in mail_server.next_mail().get_content()
    assert webhook.received.empty()
    assert not any(secret in page for secret in ("hook-secret", "me:pass"))


@pytest.mark.parametrize("why", ["seen", "deleted", "deactivated", "removed", "unwanted"])
def test_nothing_is_sent_that_is_no_longer_wanted(
    alice, choose, deliver, conversation, webhook, why
):
    choose(webhook_url=webhook.url)
    finish(conversation)
    assert Delivery.objects.exists()
    {
        "seen": lambda: unread.read_chat(alice.user, conversation.pk),
        "deleted": lambda: Conversation.objects.update(deleted_at=timezone.now()),
        "deactivated": lambda: User.objects.update(is_active=False),
        "removed": lambda: choose(remove_webhook="on"),
        "unwanted": lambda: choose(kinds=["failed"]),
    }[why]()

    deliver()

    assert webhook.received.empty()
    assert not Delivery.objects.exists()


@pytest.mark.parametrize(("status", "tries"), [(503, 3), (404, 1), (307, 1)])
def test_only_a_passing_refusal_is_tried_again(
    choose, deliver, conversation, webhook, status, tries
):
    choose(webhook_url=webhook.url)
    webhook.status = status
    finish(conversation)

    for _ in range(4):
        deliver()

    assert webhook.received.qsize() == tries
    assert f"The webhook answered HTTP {status}." in choose()
    webhook.status = 204
    assert "answered HTTP" not in choose(test="")


def test_a_webhook_that_may_have_taken_it_is_not_asked_again(
    choose, deliver, conversation, webhook, monkeypatch
):
    choose(webhook_url=f"http://{webhook.host}/slow")
    monkeypatch.setattr(ways, "WEBHOOK_SECONDS", 0.3)
    finish(conversation)

    deliver()

    assert "gave no answer" in problem()
    assert not Delivery.objects.exists()


def test_servers_that_are_down_are_tried_again(choose, deliver, conversation, webhook, mail_server):
    choose(webhook_url=webhook.url, by_mail="on")
    webhook.close(), mail_server.close()
    finish(conversation)

    deliver(), deliver("mail")

    assert list(Delivery.objects.values_list("failures", flat=True)) == [1, 1]
    assert all("could not be reached" in problem(way) for way in ("mail", "webhook"))


def test_a_webhook_that_never_finishes_connecting_is_tried_again(
    choose, deliver, conversation, settings, monkeypatch
):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        settings.FETCH_ALLOW = {silent.getsockname()}
        choose(webhook_url=f"https://127.0.0.1:{silent.getsockname()[1]}/")
        monkeypatch.setattr(ways, "WEBHOOK_SECONDS", 2)
        finish(conversation)

        deliver()

    assert Delivery.objects.get().failures == 1


def test_a_slow_mail_server_holds_no_connection_and_no_exit(choose, monkeypatch):
    of_page, found = connections["default"], []

    def mail(letter, chosen):
        found.append((of_page.connection, threading.current_thread().daemon))

    monkeypatch.setattr(ways, "_mail", mail)

    choose(by_mail="on", test="")

    assert found == [(None, True)]


def test_mails_that_are_stuck_hold_up_no_webhook(choose, conversation, webhook, monkeypatch):
    choose(webhook_url=webhook.url, by_mail="on")
    finish(conversation)
    stuck = {(-number, "mail"): None for number in range(1, 17)}
    monkeypatch.setattr(delivering, "_lanes", stuck)
    later = timezone.now() + timedelta(hours=1)
    monkeypatch.setattr(timezone, "now", lambda: later)

    async def poll():
        await delivering.start_due_deliveries(SimpleNamespace(is_closing=False))
        await asyncio.gather(*filter(None, stuck.values()))

    asyncio.run(poll())

    assert webhook.next_post().body["kind"] == "done"
    assert Delivery.objects.get().way == "mail"


def test_a_private_address_is_refused_when_saved_and_when_used(
    choose, deliver, conversation, webhook, settings
):
    choose(webhook_url=webhook.url)
    settings.FETCH_ALLOW = set()
    finish(conversation)

    deliver()
    refused = choose(webhook_url=f"{webhook.url}-2")

    assert "private address" in problem()
    assert "Nothing was saved" in refused
    assert "hook-secret" not in refused
    assert "must start with http" in choose(webhook_url="ftp://example.com")
    assert webhook.received.empty()


def test_deliveries_and_tests_are_limited(choose, deliver, conversation, webhook, monkeypatch):
    assert "add a webhook" in choose(test="")
    choose(webhook_url=webhook.url)
    rate = delivering.RATES["webhook"]._replace(attempts=1, minutes=600)
    monkeypatch.setitem(delivering.RATES, "webhook", rate)
    for _ in range(2):
        finish(conversation)
        deliver()

    assert webhook.received.qsize() == 1
    assert "the limit is 1 an hour" in problem()
    pages = [choose(test="") for _ in range(11)]
    assert "The test has been posted." in pages[9]
    assert "Too many attempts" in pages[10]


def test_mail_cannot_be_chosen_where_none_is_sent(alice):
    reply = alice.api.patch("/api/me/notifications", json={"byMail": True})

    assert (reply.status_code, reply.json()["error"]) == (409, "mail_unavailable")


def test_only_what_is_read_and_old_is_cleared_away(conversation):
    old, kept, _ = (finish(conversation) for _ in range(3))
    long_ago = timezone.now() - timedelta(days=31)
    Notification.objects.filter(run__in=[old, kept]).update(created_at=long_ago)
    Notification.objects.exclude(run=kept).update(is_read=True)

    asyncio.run(delivering.delete_old_notifications(None))

    assert Notification.objects.count() == 2
    assert not Notification.objects.filter(run=old).exists()
