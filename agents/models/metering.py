from django.db import models

from agents.llm.discovery import ListedModel
from agents.llm.events import Usage
from agents.llm.prices import Prices

TOKEN_FIELDS = (
    *("prompt_tokens", "completion_tokens"),
    *("cached_tokens", "cache_write_tokens", "reasoning_tokens"),
)


class MeteredModel(models.Model):
    """The tokens of one call to a model, and what they cost."""

    prompt_tokens = models.PositiveIntegerField(default=0)
    completion_tokens = models.PositiveIntegerField(default=0)
    # The first two are parts of the prompt's tokens, and the third of the completion's.
    cached_tokens = models.PositiveIntegerField(default=0, db_default=0)
    cache_write_tokens = models.PositiveIntegerField(default=0, db_default=0)
    reasoning_tokens = models.PositiveIntegerField(default=0, db_default=0)
    usage_is_reported = models.BooleanField(default=False)
    # The prices are for a million tokens, as they were when the call began.
    input_price = models.DecimalField(max_digits=15, decimal_places=9, null=True)
    output_price = models.DecimalField(max_digits=15, decimal_places=9, null=True)
    # As the provider reported it, or else at those prices. Null if the model has none.
    cost = models.DecimalField(max_digits=24, decimal_places=12, null=True)

    # These two are not stored, so only the worker that makes the call has them.
    facts = ListedModel("")
    _prices: Prices | None = None

    class Meta:
        abstract = True

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens

    def take_prices(self, facts: ListedModel) -> None:
        self.facts, self._prices = facts, Prices.of(facts)

    def count(self, prompt_tokens: int, completion_tokens: int) -> None:
        self.prompt_tokens, self.completion_tokens = prompt_tokens, completion_tokens
        # A part is never more than its whole, whatever a server reports.
        self.cached_tokens = min(self.cached_tokens, prompt_tokens)
        self.cache_write_tokens = min(self.cache_write_tokens, prompt_tokens - self.cached_tokens)
        self.reasoning_tokens = min(self.reasoning_tokens, completion_tokens)
        self.cost = None
        if self._prices:
            prices = self._prices.for_prompt(prompt_tokens)
            self.input_price, self.output_price = prices.input_price, prices.output_price
            self.cost = prices.cost_of(
                prompt_tokens, completion_tokens, self.cached_tokens, self.cache_write_tokens
            )

    def take_report(self, usage: Usage) -> None:
        self.cached_tokens, self.cache_write_tokens = usage.cached_tokens, usage.cache_write_tokens
        self.reasoning_tokens = usage.reasoning_tokens
        self.count(usage.prompt_tokens, usage.completion_tokens)
        self.cost = self.cost if usage.cost is None else usage.cost
        self.usage_is_reported = True
