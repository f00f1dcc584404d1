"""The status socket, which keeps a page's sidebar current."""

import asyncio
import json
import logging
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import anyio
from autobahn.exception import Disconnected
from channels.consumer import get_handler_name
from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings
from django.contrib.auth.models import User
from django.http import QueryDict

from agents import broadcast, db
from agents.chats.unread import read_chat
from agents.errors import Refusal
from agents.models import Conversation
from agents.models.sessions import user_of_session
from agents.runner import controls
from agents.runner.lifecycle import current_runner
from agents.web.language import in_language, language_of_socket
from agents.web.sidebar import Sidebar, selected_conversation
from stopproject.logs import about

logger = logging.getLogger(__name__)

SIGNED_OUT = 4401
# A burst of changes becomes one push, which a new run's first token does not wait behind.
PUSH_GAP_SECONDS = 0.05
# Nothing announces that a session has expired, so it is read this often.
SESSION_SECONDS = 30
# The whole status is sent this often, in case a message was lost. It costs what a page does.
REFRESH_SECONDS = 300

# Every page of a worker that has ended connects at once. Taking turns, they hold up no answer.
_whole_sidebars = asyncio.Lock()


class StatusConsumer(AsyncWebsocketConsumer):
    """Pushes agents' statuses to a page, and takes its Stop when its HTTP requests are stuck."""

    pusher: asyncio.Task[None] | None = None
    sidebar: Sidebar
    refresh_at = check_session_at = 0.0
    is_seen = False

    async def dispatch(self, message: dict[str, Any]) -> None:
        """Skips Channels' hop to a thread, which closes database connections. This opens none."""
        try:
            await getattr(self, get_handler_name(message))(message)
        except db.EXPLAINED:
            await self.close()  # The page reconnects, and says that it is trying to.

    async def connect(self) -> None:
        user = await db.look_up(self.session_user)
        if not user:
            await self.close()
            return
        self.user = user
        self.query = QueryDict(self.scope["query_string"])
        self.stale = asyncio.Event()
        self.changed_chats: dict[str, broadcast.Chat] = {}
        self.groups = [broadcast.EVERYONE, *await db.look_up(self.user_groups, user)]
        for group in self.groups:
            await self.channel_layer.group_add(group, self.channel_name)
        await self.accept()
        self.pusher = asyncio.create_task(self.push_changes())
        presence = current_runner().presence
        presence.arrive(user.pk)
        self.pusher.add_done_callback(lambda _: presence.leave(user.pk))

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            # A cancel or an exception would skip disconnect(), so the pusher is ended here.
            if self.pusher:
                self.pusher.cancel()

    async def send(self, *args: Any, **kwargs: Any) -> None:
        with suppress(Disconnected):  # The page has gone, and word of that is on its way.
            await super().send(*args, **kwargs)

    async def status_changed(self, message: dict[str, Any]) -> None:
        if chat := message.get("chat") and broadcast.Chat(*message["chat"]):
            self.changed_chats[chat.id] = chat
        else:
            self.refresh_at = 0
        self.stale.set()

    async def push_changes(self) -> None:
        try:
            while await self.push_status():
                with anyio.CancelScope(deadline=min(self.check_session_at, self.refresh_at)):
                    await self.stale.wait()
                await asyncio.sleep(PUSH_GAP_SECONDS)
            await self.close(SIGNED_OUT)
        except Exception as error:
            if not db.is_outage(error):
                logger.exception(
                    "status push failed", extra=about("status_push_failed", user_id=self.user.pk)
                )
            await self.close()  # The page reconnects.

    async def push_status(self) -> bool:
        """Sends whatever is due, and returns whether the session is still good."""
        self.stale.clear()
        chats, self.changed_chats, now = self.changed_chats, {}, anyio.current_time()
        if is_whole := now >= self.refresh_at:
            self.refresh_at = now + REFRESH_SECONDS
        if is_whole or now >= self.check_session_at:
            self.check_session_at = now + SESSION_SECONDS
            if not (user := await db.read(self.session_user)):
                return False
            self.user = user
        if self.is_seen:
            self.is_seen = False
            with suppress(Refusal):
                await db.write(read_chat, self.user, selected_conversation(self.query))
        if is_whole or chats:
            read_status = in_language(self.status, language_of_socket(self.scope))
            if is_whole:
                async with _whole_sidebars:
                    status = await db.render(read_status, [])
            else:
                status = await db.read(read_status, chats.values())
            # The chats are under other dates from then on.
            midnight = anyio.current_time() + self.sidebar.seconds_to_midnight()
            self.refresh_at = min(self.refresh_at, midnight)
            await self.send(json.dumps(status))
        return True

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        user = await db.look_up(self.session_user)
        if not user:
            await self.close(SIGNED_OUT)
            return
        try:
            command = json.loads(text_data or "")
        except (ValueError, RecursionError):
            command = None
        if command == {"type": "seen"}:
            self.is_seen = True  # The pusher stores it, so that a Stop never waits behind it.
            self.stale.set()
            return
        try:
            await self.send(json.dumps(await self.obey(user, command)))
        except Refusal as refusal:
            await self.send(json.dumps({"type": "error", **refusal.to_json()}))

    async def obey(self, user: User, command: object) -> dict[str, str]:
        match command:
            case {"type": "stop", "id": str(target)}:
                await controls.stop_run(user, target)
            case {"type": "abort", "id": str(target)}:
                await controls.abort_agent(user, target)
            case _:
                raise Refusal(400, "invalid_request", 'Send {"type": "stop" or "abort", "id"}.')
        return {"type": "stopped", "id": target}

    def status(self, chats: Collection[broadcast.Chat]) -> dict[str, Any]:
        """Reads everything again, unless only these chats have changed."""
        if chats:
            return self.sidebar.changes(chats)
        self.sidebar = Sidebar(self.user, self.query)
        return self.sidebar.whole()

    def session_user(self) -> User | None:
        return user_of_session(self.scope["cookies"].get(settings.SESSION_COOKIE_NAME))

    def user_groups(self, user: User) -> set[str]:
        """Staff who read another's conversation follow its owner's changes too."""
        shown = Conversation.objects.visible_to(user).filter(pk=selected_conversation(self.query))
        owners = shown.values_list("owner", flat=True)
        return {broadcast.user_group(pk) for pk in (user.pk, *owners)}
