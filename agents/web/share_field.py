"""What the field "Username or group" suggests."""

from django.contrib.auth.models import Group, User
from django.utils.translation import gettext as _

from agents.models.users import GROUP_PREFIX

MAX_SUGGESTED = 200


def share_suggestions(user: User) -> list[tuple[str, str]]:
    """Returns each name as it must be typed, with a label. Other names can still be typed."""
    groups = list(Group.objects.order_by("name").values_list("name", flat=True)[:MAX_SUGGESTED])
    usernames = User.objects.order_by("username").values_list("username", flat=True)
    also_people = set(usernames.filter(username__in=groups))
    others = usernames.filter(is_active=True).exclude(pk=user.pk)[:MAX_SUGGESTED]
    return [
        *((GROUP_PREFIX + name if name in also_people else name, _("Group")) for name in groups),
        *((name, "") for name in others),
    ]
