"""The requests of one model call: what each holds, and whether a failed one is tried again."""

import random
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self

from agents.llm import bulk, demands
from agents.llm.dialect import DISOWNED, REPLAY, ChatMessage, Dialect, corrected
from agents.llm.endpoint import Endpoint
from agents.llm.fitting import FittedPrompt
from agents.llm.messages.writing import USUAL_MAX_TOKENS
from agents.llm.parameters import Parameters
from agents.llm.refusals import ProviderFailure
from agents.llm.wires import WIRES, wire_asked_for
from agents.wording import Wording, joined

FIRST_DELAY_SECONDS = 1
MAX_DELAY_SECONDS = 120
MAX_CORRECTIONS = 6
MIN_ROOM_TOKENS = 256

# How each model at each server has turned out to want its requests, so that it refuses only once.
# What a client's calls have shown is kept apart, under its token: see loop/lessons.py.
_dialects: dict[tuple[str, Hashable], Dialect] = {}


class CallRequests:
    """Await `fitted` before any other use: measuring a long prompt is work for a thread."""

    def __init__(
        self,
        endpoint: Endpoint,
        messages: Sequence[ChatMessage],
        options: Mapping[str, Any],
        max_retries: int,
        can_summarise: bool = False,
        token_id: Hashable = None,
    ) -> None:
        endpoint = replace(endpoint, wire=demands.wire_for(endpoint, options))
        # Editing the provider starts afresh.
        model, preset = options["model"], endpoint.preset
        served = f"{model} {endpoint.base_url} {preset.label} {endpoint.context_tokens}"
        self._key = served, token_id
        self._dialect = _dialects.get(self._key) or _dialects.get((served, None), preset.dialect)
        self.endpoint = endpoint
        self.was_refused = self.was_reasoning_refused = False
        self.prompt = FittedPrompt(endpoint, messages, options, can_summarise=can_summarise)
        self.parameters = Parameters(options, endpoint.refused_parameters)
        self._model, self._max_retries = model, max_retries
        self._retries = self._corrections = 0
        self._wires_tried = [endpoint.wire]
        self._way_back = ""
        self._has_had_404 = False

    @property
    def origin(self) -> str:
        return self.endpoint.origin(self._model)

    @property
    def new_wire(self) -> str:
        """Empty unless a refusal has moved the call."""
        return "" if self.endpoint.wire == self._wires_tried[0] else self.endpoint.wire

    @property
    def note(self) -> str:
        return self.parameters.note(WIRES[self.endpoint.wire])

    async def fitted(self) -> Self:
        await self.prompt.fit()
        self._check_demands()
        return self

    async def begin(self) -> dict[str, Any]:
        self.was_refused = False
        wire, messages = WIRES[self.endpoint.wire], self.prompt.messages
        options = self.parameters.on(wire) | {"room": self._room()}
        if longest := self.prompt.options.get("max_tokens"):  # Fitting may have lowered it.
            options["max_tokens"] = longest
        write = partial(wire.write, self._dialect, self.origin, messages, options)
        return await bulk.work_on([options, messages], lambda: bulk.Written(write()))

    def keep_dialect(self) -> None:
        """Call it once the model answers, so that a correction which did not help is not kept."""
        if self._corrections:
            _dialects[self._key] = self._dialect

    async def delay_after(self, failure: ProviderFailure) -> float | None:
        """Seconds until the next attempt, or None if there is to be none."""
        self.was_refused = failure.code != "provider_timeout"
        options = self.prompt.options
        if options.get("verbatim") and demands.is_refusal_of_one(failure, options):
            failure.code = demands.UNMET
            return None
        if await self.prompt.shrink_after(failure):
            return 0
        if failure.code == "reasoning_refused":
            return 0 if await bulk.work_on(self.prompt.messages, self._disown_reasoning) else None
        if not failure.is_transient:
            return 0 if self._adapt_to(failure) else None
        if self._retries >= self._max_retries:
            return None
        if (failure.retry_after or 0) > MAX_DELAY_SECONDS:
            wait = Wording("It asks for a wait of {seconds:,.0f} s.", seconds=failure.retry_after)
            failure.message = joined(" ", [failure.message, wait])
            return None
        # Jittered, so that calls which failed together do not return together.
        backoff = FIRST_DELAY_SECONDS * 2**self._retries * random.uniform(0.75, 1)  # noqa: S311
        self._retries += 1
        if failure.is_botched_call:
            return 0
        return (
            min(backoff, MAX_DELAY_SECONDS) if failure.retry_after is None else failure.retry_after
        )

    def _check_demands(self) -> None:
        if self.prompt.options.get("verbatim"):
            demands.check(self.endpoint, self.prompt.messages, self.prompt.options)

    def _adapt_to(self, failure: ProviderFailure) -> bool:
        return (
            self._change_wire(failure)
            or self._correct(failure)
            or self.parameters.drop_after(failure, WIRES[self.endpoint.wire])
        )

    def _change_wire(self, failure: ProviderFailure) -> bool:
        """A proxy may lack the wire that its model asks for. The first one is then all there is."""
        if not (wire := wire_asked_for(self.endpoint, failure)):
            return False
        if wire in self._wires_tried:
            wire, self._way_back = self._way_back, ""
        elif failure.code == "provider_not_found" and not self._has_had_404:
            self._has_had_404 = True  # A move is for good, so a gateway's one slip must not do it.
            return True
        else:
            self._wires_tried.append(wire)
            self._way_back = self.endpoint.wire if failure.code == "wire_refused" else ""
        self.endpoint = replace(self.endpoint, wire=wire or self.endpoint.wire)
        self._check_demands()  # The new wire may have no word for one.
        return bool(wire)

    def _correct(self, failure: ProviderFailure) -> bool:
        better = corrected(self._dialect, failure.body)
        if better == self._dialect or self._corrections == MAX_CORRECTIONS:
            return False
        self._dialect = better
        self._corrections += 1
        return True

    def _disown_reasoning(self) -> bool:
        """Sealed reasoning is bound to a key, or to all that preceded it, and either may change.

        The caller's memory holds the same replays, so the run's later calls go without them too.
        """
        replays = [message.get(REPLAY, {}) for message in self.prompt.messages]
        own = [replay for replay in replays if replay.get("origin") == self.origin]
        for replay in own:
            replay.update(DISOWNED)
        self.was_reasoning_refused |= bool(own)
        return bool(own)

    def _room(self) -> int:
        """A limit for a wire that needs one. The prompt's size is an estimate, hence the margin."""
        room = self.endpoint.max_output_tokens or USUAL_MAX_TOKENS
        if size := self.endpoint.context_tokens:
            return min(room, max((size - self.prompt.tokens) * 3 // 4, MIN_ROOM_TOKENS))
        return room


Attempts = CallRequests  # The name that it was released under.
