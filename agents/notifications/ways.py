"""Sends one letter by mail or to a webhook.

A failure is told in our own words, since a library's or a server's may quote the address.
"""

import asyncio
import smtplib
import threading
from concurrent.futures import Future
from contextlib import suppress
from http import HTTPStatus

import anyio
import httpx2
from django.conf import settings
from django.core.mail import EmailMessage, get_connection

from agents.builtin_tools import addresses, web
from agents.errors import Refusal, RunFailure, ToolError
from agents.models import Delivery, NotificationSettings
from agents.models.encryption import decrypt
from agents.notifications.letters import Letter
from agents.wording import Wording

WEBHOOK_SECONDS = 10
MAILS_AT_ONCE = 4
MAX_URL_LENGTH = 2_000

NO_MAIL_SERVER = Wording("This server sends no mail. An admin can set that up.")
NO_MAIL_ADDRESS = Wording("Your account has no email address. An admin can add one.")
NOT_A_URL = Wording("The address must start with http:// or https://, and name a host.")
NOT_PUBLIC = Wording(
    "That host was not found, or is a private address. An admin can allow a private one."
)

_mailers = anyio.CapacityLimiter(MAILS_AT_ONCE)


class Undelivered(Exception):
    """A letter was not sent. `may_retry` is set only if it is known not to have been taken."""

    def __init__(self, problem: Wording, *, may_retry: bool = False) -> None:
        super().__init__(problem)
        self.problem, self.may_retry = problem, may_retry


async def send(letter: Letter, way: str, chosen: NotificationSettings) -> None:
    """The settings must have been read with their user."""
    if way == Delivery.Way.MAIL:
        await _mail_apart(letter, chosen)
    else:
        await _post(letter, chosen)


def obstacle_to_mail(email: str) -> Wording | None:
    if not settings.SENDS_MAIL:
        return NO_MAIL_SERVER
    return None if email else NO_MAIL_ADDRESS


async def checked_host(url: str) -> str:
    """Returns the host of a webhook that may be saved. It connects to nothing."""
    try:
        with anyio.fail_after(WEBHOOK_SECONDS):
            parsed = web.parse_url(url)
            await addresses.checked_for(parsed)
    except web.NotAUrl:
        raise Refusal(422, "invalid_webhook", NOT_A_URL) from None
    except (ToolError, TimeoutError):
        raise Refusal(422, "invalid_webhook", NOT_PUBLIC) from None
    return parsed.netloc.decode()


async def _mail_apart(letter: Letter, chosen: NotificationSettings) -> None:
    """Mails on a thread of its own. A pool's threads are shared, and hold up the process's exit."""
    outcome: Future[None] = Future()
    outcome.set_running_or_notify_cancel()

    def mail() -> None:
        try:
            _mail(letter, chosen)
        except Exception as error:
            outcome.set_exception(error)
        else:
            outcome.set_result(None)

    async with _mailers:
        threading.Thread(target=mail, name="notification-mail", daemon=True).start()
        await asyncio.wrap_future(outcome)


def _mail(letter: Letter, chosen: NotificationSettings) -> None:
    if obstacle := obstacle_to_mail(chosen.user.email):
        raise Undelivered(obstacle)
    body, to = letter.as_mail(chosen), [chosen.user.email]
    mail = EmailMessage(letter.heading, body, to=to, headers={"Auto-Submitted": "auto-generated"})
    connection, is_open = get_connection(), False
    try:
        connection.open()
        is_open = True
        connection.send_messages([mail])
    except (OSError, ValueError) as error:
        if not is_open:
            problem = Wording("The mail server could not be reached, or refused this server.")
            raise Undelivered(problem, may_retry=True) from None
        problem = Wording("The mail server did not take the mail.")
        raise Undelivered(problem, may_retry=_is_temporary(error)) from None
    finally:
        with suppress(OSError):  # A mail that was taken has been sent, however this ends.
            connection.close()


def _is_temporary(error: Exception) -> bool:
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        return all(400 <= code < 500 for code, _ in error.recipients.values())
    return isinstance(error, smtplib.SMTPResponseException) and 400 <= error.smtp_code < 500


async def _post(letter: Letter, chosen: NotificationSettings) -> None:
    try:
        url = decrypt(chosen.encrypted_webhook_url)
    except RunFailure:
        problem = Wording("The stored address cannot be read. Enter it again.")
        raise Undelivered(problem) from None
    given = httpx2.URL(url)
    auth = (given.username, given.password) if given.userinfo else None
    # Connecting gives up first, so that a host which is down is known not to have taken it.
    timeout = httpx2.Timeout(None, connect=WEBHOOK_SECONDS / 2)
    try:
        with anyio.fail_after(WEBHOOK_SECONDS):
            # It is checked again, since the name may since have been pointed elsewhere.
            request = addresses.request(
                "POST", web.parse_url(url), json=letter.as_json(), auth=auth, timeout=timeout
            )
            async with request as response:
                status = response.status_code
    except addresses.PrivateAddress:
        raise Undelivered(NOT_PUBLIC) from None
    except (web.Unreachable, addresses.UnknownHost):
        raise Undelivered(Wording("The webhook could not be reached."), may_retry=True) from None
    except (ToolError, TimeoutError):
        problem = Wording(
            "The webhook gave no answer within {count} seconds.", count=WEBHOOK_SECONDS
        )
        raise Undelivered(problem) from None
    if not 200 <= status < 300:
        problem = Wording("The webhook answered HTTP {status}.", status=status)
        may_retry = status >= 500 or status == HTTPStatus.TOO_MANY_REQUESTS
        raise Undelivered(problem, may_retry=may_retry)
