"""One call's prompt, as much of it as the model takes. What a refusal shows, it alone learns."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from agents.llm import bulk, images, window
from agents.llm.dialect import ChatMessage
from agents.llm.endpoint import Endpoint
from agents.llm.overflows import Sizes, sizes_in
from agents.llm.refusals import ProviderFailure
from agents.wording import Wording, joined

MAX_SHRINKS = 3
# How much of a prompt to keep after an overflow: of what would just fit, or else of all of it.
MARGIN = 0.75
BLIND_CUT = 0.5
# A guessed context size needs less of a margin, since room for the reply is taken from it too.
GUESS_MARGIN = 0.9
# A server that refuses less than this has some other trouble, which no summary would mend.
SMALLEST_GUESS = 500


class Overflow(ProviderFailure):
    """The server has refused a prompt whose caller would rather summarise than lose any of it."""

    def __init__(self, failure: ProviderFailure, context_tokens: int) -> None:
        super().__init__(failure.code, failure.message)
        # It is a guess, in tokens as they are estimated here, and good only for this prompt.
        self.context_tokens = context_tokens


class FittedPrompt:
    """Await `fit` before any other use: measuring a long prompt is work for a thread."""

    def __init__(
        self,
        endpoint: Endpoint,
        messages: Sequence[ChatMessage],
        options: Mapping[str, Any],
        *,
        can_summarise: bool = False,
    ) -> None:
        self.messages = self._all_messages = messages
        self.options = options
        self.tokens = 0
        self.refused_images: list[images.Image] = []
        self._context_tokens, self._can_summarise = endpoint.context_tokens, can_summarise
        self._budget = window.prompt_budget(self._context_tokens, options.get("max_tokens"))
        # A client keeps its own history, and must be told rather than have any of it left out.
        self._is_verbatim = bool(options.get("verbatim"))
        self._fit = window.Fit([], 0)
        self._shrinks = 0
        self._suspects: Iterator[list[images.Image]] | None = None

    async def fit(self) -> None:
        messages, tools = self._all_messages, self.options.get("tools", [])

        def measure() -> tuple[int, window.Fit]:
            for_tools = window.estimate_tokens(tools)
            return for_tools, self._fit_to(self._budget - for_tools)

        for_tools, self._fit = await bulk.work_on([tools, messages], measure)
        self.messages, self.tokens = self._fit.messages, for_tools + self._fit.tokens
        if self._is_verbatim and self.tokens > (self._context_tokens or self.tokens):
            # Some servers would cut it without a word.
            raise ProviderFailure(
                "context_overflow",
                "The request has about {tokens:,} tokens, which exceeds the model's context window "
                "of {limit:,}.",
                tokens=self.tokens,
                limit=self._context_tokens,
            )
        if self._context_tokens and "max_tokens" in self.options:
            taken = min(self.tokens / MARGIN, self._budget)
            self._limit_reply(self._context_tokens - int(taken))

    async def shrink_after(self, failure: ProviderFailure) -> bool:
        """Returns whether the prompt was the failure's cause, and is now worth sending again."""
        if self._is_verbatim:
            is_overflow = failure.code == "context_overflow"
            return is_overflow and self._makes_do_with_shorter_reply(sizes_in(failure.body))
        if failure.code in {"image_refused", "request_too_large"} and self._drop_images(failure):
            await self.fit()
            return True
        is_overflow = failure.code == "context_overflow"
        if not (is_overflow or failure.code == "request_too_large") or self._shrinks == MAX_SHRINKS:
            return False
        self._shrinks += 1
        before, sizes = self.tokens, sizes_in(failure.body) if is_overflow else None
        if is_overflow and self._makes_do_with_shorter_reply(sizes):
            return True
        would_fit = before * (min(sizes.context / sizes.prompt, 1) if sizes else BLIND_CUT)
        self._budget = would_fit * (MARGIN if sizes else 1)
        if self._can_summarise and self._budget >= SMALLEST_GUESS:
            raise Overflow(failure, int(would_fit * GUESS_MARGIN))
        await self.fit()
        return self.tokens < before

    def note(self, turns_unread: int) -> str:
        """Tells people what the model was not sent."""
        turns, cut = turns_unread + self._fit.turns_left_out, self._fit.messages_cut
        one_turn = Wording("The oldest turn was left out, to fit the model's context window.")
        several_turns = Wording(
            "The {count:,} oldest turns were left out, to fit the model's context window.",
            count=turns,
        )
        rounds = Wording("The first tool calls were left out, to fit the model's context window.")
        one_cut = Wording(
            "The model saw only part of a long message or result, to fit its context window."
        )
        several_cut = Wording(
            "The model saw only part of {count:,} long messages or results, to fit its context "
            "window.",
            count=cut,
        )
        notes = [
            {0: "", 1: one_turn}.get(turns, several_turns),
            rounds if self._fit.rounds_left_out else "",
            {0: "", 1: one_cut}.get(cut, several_cut),
            images.refusal_note([image.name for image in self.refused_images]),
        ]
        return joined(" ", notes)

    def _fit_to(self, budget: float) -> window.Fit:
        def unless_refused(image: images.Image) -> images.Image | None:
            return None if any(image is each for each in self.refused_images) else image

        if self._is_verbatim:
            return window.Fit(list(self._all_messages), window.estimate_tokens(self._all_messages))
        return window.fit(
            [images.with_images(message, unless_refused) for message in self._all_messages], budget
        )

    def _drop_images(self, failure: ProviderFailure) -> bool:
        self._suspects = self._suspects or images.suspects(images.images_in(self.messages), failure)
        dropped = next(self._suspects, [])
        self.refused_images = dropped or self.refused_images
        return bool(dropped)

    def _makes_do_with_shorter_reply(self, sizes: Sizes | None) -> bool:
        """Some servers refuse a longest reply that would not fit, however short the real one."""
        if sizes and (free := sizes.context - sizes.prompt) >= window.reply_room(sizes.context):
            return self._limit_reply(free)
        if "max_tokens" not in self.options:
            return False
        if not sizes:
            return self._limit_reply(window.reply_room(self._context_tokens))
        self._limit_reply(int(sizes.context * (1 - MARGIN)))
        return False

    def _limit_reply(self, tokens: int) -> bool:
        if not 0 < tokens < self.options.get("max_tokens", tokens + 1):
            return False
        self.options = {**self.options, "max_tokens": tokens}
        return True
