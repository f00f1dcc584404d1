"""Finds the thread that a version of a turn leads to."""

from collections import defaultdict
from uuid import UUID

from django.db.models import F
from django.utils import timezone

from agents.models import Message, Run


def leaf_under(run: Run) -> UUID:
    """The end of the thread under this question that was shown last, or else of the newest."""
    messages = Message.objects.filter(conversation=run.conversation_id)
    # Not the answers of a run that was retried.
    current = messages.filter(run=F("run__question__run")).order_by("created_at")
    children: dict[UUID | None, list[UUID]] = defaultdict(list)
    left_at = {}
    for pk, parent_id, left in current.values_list("pk", "parent", "left_at"):
        children[parent_id].append(pk)
        if pk == run.conversation.leaf_id:
            left_at[pk] = timezone.now()
        elif left:
            left_at[pk] = left
    under, level = set(), [run.question_id]
    while level:
        under.update(level)
        level = [child for pk in level for child in children[pk]]
    leaf = max(left_at.keys() & under, key=lambda pk: left_at[pk], default=run.question_id)
    while children[leaf]:
        leaf = children[leaf][-1]
    return leaf
