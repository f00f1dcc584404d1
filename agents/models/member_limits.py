from typing import Self

from django.db import models
from django.utils.translation import gettext_lazy as _

from agents.models.agent import MAX_DEPTH, MAX_ROUNDS, MAX_SECONDS
from agents.models.base import between
from agents.models.spending import cost_limit, token_limit

MAX_AGENTS_EACH = 200


class MemberLimits(models.Model):
    """The most that members' own agents may have. There is one row, once staff have saved it."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1, editable=False)
    max_agents = models.PositiveSmallIntegerField(
        _("agents for each person"), default=20, validators=between(0, MAX_AGENTS_EACH)
    )
    max_rounds = models.PositiveSmallIntegerField(
        _("most model calls"), default=40, validators=between(1, MAX_ROUNDS)
    )
    max_depth = models.PositiveSmallIntegerField(
        _("deepest delegation"), default=4, validators=between(0, MAX_DEPTH)
    )
    max_tokens = token_limit(_("most tokens"))
    max_cost = cost_limit(_("most cost"))
    max_seconds = models.FloatField(
        _("most seconds"), null=True, blank=True, validators=between(0.001, MAX_SECONDS)
    )

    def __str__(self) -> str:
        return "Limits of members' agents"

    @classmethod
    def load(cls) -> Self:
        return cls.objects.first() or cls()
