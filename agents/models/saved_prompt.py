from django.conf import settings
from django.contrib.auth.models import User
from django.db import models
from django.db.models.functions import Lower

from agents.models.base import FindingQuerySet, UUIDModel

MAX_PROMPTS = 100
MAX_PROMPT_NAME_LENGTH = 60
MAX_PROMPT_LENGTH = 10_000


class SavedPromptManager(models.Manager["SavedPrompt"]):
    def of(self, user: User) -> FindingQuerySet["SavedPrompt"]:
        return FindingQuerySet(self.model).filter(user=user).order_by(Lower("name"))


class SavedPrompt(UUIDModel):
    """A text that a person keeps, and that `/` offers them in the composer."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="saved_prompts")
    name = models.CharField(max_length=MAX_PROMPT_NAME_LENGTH)
    text = models.TextField()

    objects = SavedPromptManager()

    class Meta:
        verbose_name = "prompt"
        constraints = (models.UniqueConstraint("user", "name", name="one_prompt_of_a_name"),)

    def __str__(self) -> str:
        return self.name
