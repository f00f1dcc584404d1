"""What a page shows of a conversation, apart from its live answer."""

from functools import cache, partial
from itertools import accumulate
from typing import Any, NamedTuple
from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import Count, Exists, OuterRef, Sum
from django.db.models.functions import Length
from django.template.loader import render_to_string

from agents.chats.listing import place_of
from agents.chats.staff_access import note_read
from agents.models import ClientText, Conversation, Member, Run, Step
from agents.models.conversation import shared_with
from agents.runner.feed import add_unsaved_text
from agents.runner.lifecycle import current_runner
from agents.runs.branching import add_versions
from agents.runs.details import add_agents
from agents.runs.holding import queue_of
from agents.runs.recap import recaps_of
from agents.runs.turns import Turn, changed_turns, runs_on_thread, turns_with
from agents.runs.whole_answers import whole_answers
from agents.web.check_ins import card_for
from agents.web.client_images import client_images_of
from agents.web.loops import loop_context
from agents.web.picker import chosen_option
from agents.web.turn_files import files_of_turns

TURNS_PER_PAGE = 25
# A page holds this many characters of answers, in which each step counts for STEP_SIZE.
PAGE_SIZE = 1_000_000
STEP_SIZE = 4000
# A page that lacks more turns than this is drawn again from the end.
MAX_CHANGED_TURNS = 5

# This is read with the conversation, so that a chat with no client's images costs no query.
_HAS_CLIENT_TEXTS = Exists(ClientText.objects.filter(conversation=OuterRef("pk")))


class Changes(NamedTuple):
    """The HTML that brings a page to this version. A redrawn thread replaces the one shown."""

    html: str
    version: int
    is_redrawn: bool = False


def visible_conversation(user: User, pk: UUID) -> Conversation:
    visible = Conversation.objects.visible_to(user).select_related("owner")
    conversation = visible.annotate(has_client_texts=_HAS_CLIENT_TEXTS).find(pk)
    note_read(user, pk)
    return conversation


def last_turns(shown: Conversation, before: UUID | None = None) -> list[Turn]:
    run_ids = runs_on_thread(shown, last=TURNS_PER_PAGE, before=before)
    return turns_with(first_page_of(run_ids[::-1])[::-1])


def first_page_of(run_ids: list[UUID]) -> list[UUID]:
    """Returns as many as one page may hold, and at least one."""
    run_ids = run_ids[:TURNS_PER_PAGE]
    size = Count("pk") * STEP_SIZE + Sum(Length("message__text"), default=0)
    sizes = dict(Step.objects.filter(run__in=run_ids).values_list("run").annotate(size=size))
    totals = accumulate(sizes.get(pk, 0) for pk in run_ids)
    return run_ids[: sum(total <= PAGE_SIZE for total in totals) or 1]


def changes_since(user: User, pk: UUID, since: int) -> Changes:
    shown = visible_conversation(user, pk)
    is_far_behind = since and shown.runs.filter(version__gt=since).count() > MAX_CHANGED_TURNS
    is_redrawn = bool(is_far_behind or since < shown.rethreaded_at_version)
    is_whole = is_redrawn or not since
    turns = last_turns(shown) if is_whole else changed_turns(shown, since)
    context = transcript(shown, user, turns) | {"offers_earlier": is_whole}
    context["chosen"] = chosen_option(shown, user)
    return Changes(render_to_string("chat/changes.html", context), shown.version, is_redrawn)


def changes_aside(user: User, pk: UUID) -> Changes:
    """A page that shows another version follows all but the thread."""
    shown = visible_conversation(user, pk)
    context = transcript(shown, user, [], is_aside=True)
    return Changes(render_to_string("chat/changes.html", context), shown.version)


def transcript(
    shown: Conversation, user: User, turns: list[Turn], *, is_aside: bool = False
) -> dict[str, Any]:
    """Turns that are aside belong to a version that is not on show, and can only be read."""
    add_agents([turn.run for turn in turns])
    add_unsaved_text(current_runner(), turns)
    add_versions(shown, turns)
    for turn in turns:
        if turn.run.is_answered:  # Nobody is to wait for the title.
            turn.run.state = Run.State.DONE
    members = list(shown.members.select_related("user"))
    group_shares = list(shown.group_shares.select_related("group"))
    roles = {member.role for member in members if member.user_id == user.pk}
    if group_shares:
        roles.update(shown.group_shares.filter(group__user=user).values_list("role", flat=True))
    if roles and user.is_staff and not shared_with(user).filter(pk=shown.pk).exists():
        roles.clear()  # They may read it as staff, but may not use its agent.
    is_owner = shown.owner_id == user.pk
    is_joined = is_owner or Member.Role.TAKE_PART in roles
    queue = [] if is_aside else queue_of(shown.pk)
    may_have_images = vars(shown).get("has_client_texts")
    return {
        "user": user,
        "conversation": shown,
        "turns": turns,
        "offers_earlier": True,
        "recaps": recaps_of(turn.run for turn in turns),
        "turn_files": files_of_turns([turn.run for turn in turns]),
        "client_images": client_images_of(shown.pk, turns) if may_have_images else {},
        "whole_answers": whole_answers([turn.run for turn in turns]),
        "check_in": partial(card_for, user, shown, turns),
        "queue": queue,
        "has_next_in_queue": any(not run.is_set_aside for run in queue),
        "is_busy": shown.runs.live().exists,
        "members": members,
        "group_shares": group_shares,
        "place": cache(partial(place_of, user, shown)),
        "is_owner": is_owner,
        "is_listed": is_owner or bool(roles),
        "takes_part": is_joined and not is_aside,
        "is_aside": is_aside,
        "may_carry_on": is_joined,
        **loop_context(shown, turns),
    }
