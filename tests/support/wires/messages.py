"""Anthropic's side of a call, as strict as its types and its documentation."""

import hashlib
import json
import re

from anthropic.types import RawMessageStreamEvent
from anthropic.types.message_create_params import MessageCreateParamsStreaming

from tests.support.provider import Call, history_fault
from tests.support.wires.sdk_types import event_checker, misfit, schema_fault

check_event = event_checker(RawMessageStreamEvent)
REASONS = {"stop": "end_turn", "tool_calls": "tool_use", "length": "max_tokens"}
# The SDK has dropped these, which its older models still take.
OF_OLDER_MODELS = ("temperature", "top_p")


class StandIn(Call):
    wire = "messages"

    def __init__(self, connection):
        super().__init__(connection)
        self.prompt_usage = {"input_tokens": 11, "output_tokens": 1}
        self._block, self._index, self._thinking, self._has_started = None, -1, "", False

    def fault(self):
        body = {name: value for name, value in self.body.items() if name not in OF_OLDER_MODELS}
        if "anthropic-version" not in self.headers:
            return "anthropic-version: header is required"
        return (
            misfit(body, MessageCreateParamsStreaming)
            or schema_fault(tool["input_schema"] for tool in body.get("tools", []))
            or self._fault_in_blocks()
            or self._fault_in_thinking()
            or history_fault(self.history)
        )

    def blocks(self, *kinds):
        return [b for m in self.body["messages"] for b in m["content"] if b["type"] in kinds]

    @property
    def sent_reasoning(self):
        return [block["thinking"] for block in self.blocks("thinking")]

    @property
    def history(self):
        history = [{"role": "system", "content": b["text"]} for b in self.body.get("system", [])]
        for message in self.body["messages"]:
            blocks, calls = message["content"], []
            for block in blocks:
                if block["type"] == "tool_use":
                    function = {"name": block["name"], "arguments": json.dumps(block["input"])}
                    calls.append({"id": block["id"], "function": function})
                elif block["type"] == "tool_result":
                    result = {"tool_call_id": block["tool_use_id"], "content": block["content"]}
                    history.append({"role": "tool", **result})
            text = "".join(block.get("text", "") for block in blocks) or None
            text = text or ("[images]" if blocks[0]["type"] == "image" else None)
            if text or blocks[0]["type"] != "tool_result":
                history.append({"role": message["role"], "content": text, "tool_calls": calls})
        return history

    @property
    def tool_names(self):
        return [tool["name"] for tool in self.body.get("tools", [])]

    def event(self, kind, **fields):
        check_event(event := {"type": kind, **fields})
        return self.raw(f"event: {kind}\ndata: {json.dumps(event)}\n\n".encode())

    def start(self):
        if not self._has_started:
            self._has_started = True
            message = {"id": "msg_1", "type": "message", "role": "assistant", "content": []}
            message |= {"model": self.body["model"], "usage": self.prompt_usage}
            self.event("message_start", message=message)
            self.raw(b'event: ping\ndata: {"type": "ping"}\n\n')
        return self

    def say(self, *texts):
        for text in texts:
            if self._block != "text":
                self.open(type="text", text="")
            self._delta(type="text_delta", text=text)
        return self

    def think(self, text):
        if self._block != "thinking":
            self.open(type="thinking", thinking="", signature="")
        self._thinking += text
        return self._delta(type="thinking_delta", thinking=text)

    def begin_using(self, index, name, arguments):
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        self.open(type="tool_use", id=f"toolu_{index}", name=name, input={})
        for piece in ("", text[:3], text[3:]):
            self._delta(type="input_json_delta", partial_json=piece)
        return self

    def finish(self, reason="stop", usage=(11, 7)):
        """`usage` may be a report in the wire's own words."""
        self.start()._close()
        if not isinstance(usage, dict):
            usage = {"input_tokens": usage[0], "output_tokens": usage[1]}
        self.event("message_delta", delta={"stop_reason": REASONS.get(reason, reason)}, usage=usage)
        self.event("message_stop").raw(b"")

    def open(self, **block):
        self.start()._close()
        self._block, self._index = block["type"], self._index + 1
        return self.event("content_block_start", index=self._index, content_block=block)

    def _delta(self, **delta):
        return self.event("content_block_delta", index=self._index, delta=delta)

    def _close(self):
        if self._block == "thinking":
            self._delta(type="signature_delta", signature=self._signature(self._thinking))
        if self._block:
            self.event("content_block_stop", index=self._index)
        self._block, self._thinking = None, ""

    def _signature(self, thinking):
        return hashlib.sha256(f"{self.body['model']} {thinking}".encode()).hexdigest()

    def _fault_in_blocks(self):
        ids = [block["id"] for block in self.blocks("tool_use")]
        if len(set(ids)) < len(ids) or not all(re.fullmatch("[a-zA-Z0-9_-]+", i) for i in ids):
            return "tool_use ids must be unique, and match their pattern"
        if ids and not self.body.get("tools"):
            return "tools must be defined"
        if not all(b["text"].strip() for b in [*self.blocks("text"), *self.body.get("system", [])]):
            return "text content blocks must contain non-whitespace text"
        roles = [message["role"] for message in self.body["messages"]]
        return None if roles == [*["user", "assistant"] * (len(roles) // 2), "user"] else "roles"

    def _fault_in_thinking(self):
        if any(b["signature"] != self._signature(b["thinking"]) for b in self.blocks("thinking")):
            return "Invalid `signature` in `thinking` block"
        if any(message["content"][-1]["type"] == "thinking" for message in self.body["messages"]):
            return "The final block in an assistant message cannot be `thinking`."
        thinking = self.body.get("thinking", {"type": "disabled"})
        if thinking["type"] != "disabled" and "temperature" in self.body:
            return "`temperature` may only be set to 1 when thinking is enabled"
        if thinking["type"] != "enabled":
            return None
        if not 1024 <= thinking["budget_tokens"] < self.body["max_tokens"]:
            return "`max_tokens` must be greater than `thinking.budget_tokens`"
        if self.results and not self.sent_reasoning:
            return "Expected `thinking` or `redacted_thinking`, but found `tool_use`"
        return None
