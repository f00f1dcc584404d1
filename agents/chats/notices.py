"""Tells open pages what imports have stored. They run in processes of their own."""

from django.db import transaction

from agents import broadcast, db
from agents.models import ImportNotice
from agents.runs.versions import tell_members

NOTICES_AT_ONCE = 50


async def announce_imports() -> None:
    owners: set[int] = set()
    while await db.read(ImportNotice.objects.exists):
        owners |= await db.write(_announce_some)
    for owner_id in owners:
        await db.read(broadcast.status_changed, owner_id)


@transaction.atomic
def _announce_some() -> set[int]:
    """Returns the owners of the new chats, for whom one word about all of them is enough."""
    columns = ("pk", "conversation", "conversation__owner", "is_new")
    notices = list(ImportNotice.objects.values_list(*columns)[:NOTICES_AT_ONCE])
    ImportNotice.objects.filter(pk__in=[pk for pk, *_ in notices]).delete()
    for _, chat_id, _, is_new in notices:
        if not is_new:
            tell_members(chat_id)
    return {owner_id for _, _, owner_id, is_new in notices if is_new}
