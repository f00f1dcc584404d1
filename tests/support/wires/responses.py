"""OpenAI's side of a call to the Responses API, as strict as its types and its documentation."""

import json
import secrets
from itertools import count, pairwise

from openai.types.responses import ResponseStreamEvent
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming

from tests.support.provider import Call, history_fault
from tests.support.wires.sdk_types import event_checker, misfit, schema_fault

check_event = event_checker(ResponseStreamEvent)
REASONS = {"length": "max_output_tokens", "content_filter": "content_filter"}


def report(prompt, completion, cached=0, written=0, reasoning=0):
    return {
        "input_tokens": prompt,
        "input_tokens_details": {"cached_tokens": cached, "cache_write_tokens": written},
        "output_tokens": completion,
        "output_tokens_details": {"reasoning_tokens": reasoning},
        "total_tokens": prompt + completion,
    }


class StandIn(Call):
    wire = "responses"

    def __init__(self, connection):
        super().__init__(connection)
        self._numbers, self._output = count(), []
        self._item, self._written, self._has_started = {}, "", False

    def fault(self):
        if self.body.get("store") is not False:
            return "the response would be stored"
        if self.body.get("max_output_tokens", 16) < 16:
            return "Invalid 'max_output_tokens': integer below minimum value."
        # The stop check sends this, and only to llama.cpp and vLLM.
        body = {name: value for name, value in self.body.items() if name != "ignore_eos"}
        return (
            misfit(body, ResponseCreateParamsStreaming)
            or schema_fault(tool["parameters"] for tool in self.body.get("tools", []))
            or self._fault_in_items()
            or history_fault(self.history)
        )

    def items(self, kind):
        return [item for item in self.body["input"] if item.get("type", "message") == kind]

    @property
    def sent_reasoning(self):
        return [part["text"] for item in self.items("reasoning") for part in item["summary"]]

    @property
    def history(self):
        instructions = self.body.get("instructions")
        history = [{"role": "system", "content": instructions}] if instructions else []
        for item in self.body["input"]:
            match item:
                case {"type": "function_call"}:
                    if history[-1]["role"] != "assistant":
                        history.append({"role": "assistant", "content": None})
                    call = {"id": item["call_id"], "function": item}
                    history[-1].setdefault("tool_calls", []).append(call)
                case {"type": "function_call_output"}:
                    result = {"tool_call_id": item["call_id"], "content": item["output"]}
                    history.append({"role": "tool", **result})
                case {"role": role, "content": content}:
                    if not isinstance(content, str):
                        content = "".join(part.get("text", "") for part in content) or "[images]"
                    if history and role == history[-1]["role"] == "assistant":
                        history[-1]["content"] = (history[-1]["content"] or "") + content
                    else:
                        history.append({"role": role, "content": content})
        return history

    @property
    def tool_names(self):
        return [tool["name"] for tool in self.body.get("tools", [])]

    def event(self, kind, **fields):
        event = {"type": f"response.{kind}", "sequence_number": next(self._numbers), **fields}
        check_event(event)
        return self.raw(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def start(self):
        if not self._has_started:
            self._has_started = True
            self.event("created", response=self._response("in_progress"))
        return self

    def say(self, *texts):
        for text in texts:
            if self._item.get("type") != "message":
                self.open("msg", type="message", role="assistant", status="in_progress", content=[])
            self._delta("output_text", text, content_index=0, logprobs=[])
        return self

    def think(self, text):
        if self._item.get("type") != "reasoning":
            self.open("rs", type="reasoning", summary=[])
        return self._delta("reasoning_summary_text", text, summary_index=0)

    def begin_using(self, index, name, arguments):
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        self.open("fc", type="function_call", call_id=f"call_{index}", name=name, arguments="")
        for piece in (text[:3], text[3:]):
            self._delta("function_call_arguments", piece)
        return self

    def finish(self, reason="stop", usage=(11, 7)):
        """`usage` holds the arguments of `report`."""
        self.start()._close(is_last=reason != "tool_calls")
        status = "incomplete" if reason in REASONS else "completed"
        why = {"reason": REASONS[reason]} if reason in REASONS else None
        response = self._response(status, usage=usage and report(*usage), incomplete_details=why)
        self.event(status, response=response).raw(b"")

    def fail(self, code, message):
        error = {"code": code, "message": message}
        self.start().event("failed", response=self._response("failed", error=error)).raw(b"")

    def open(self, prefix, **item):
        self.start()._close()
        self._item = {"id": f"{prefix}_{secrets.token_hex(8)}", **item}
        return self.event("output_item.added", output_index=len(self._output), item=self._item)

    def _delta(self, kind, delta, **fields):
        self._written += delta
        place = {"item_id": self._item["id"], "output_index": len(self._output)}
        return self.event(f"{kind}.delta", delta=delta, **place, **fields)

    def _close(self, is_last=False):
        item, text = self._item, self._written
        if not item:
            return
        if item["type"] == "message":
            item["content"] = [{"type": "output_text", "text": text, "annotations": []}]
            item |= {"status": "completed", "phase": "final_answer" if is_last else "commentary"}
        elif item["type"] == "reasoning":
            item["summary"] = [{"type": "summary_text", "text": text}] if text else []
            if "reasoning.encrypted_content" in self.body.get("include", []):
                item["encrypted_content"] = self._seal(item)
        else:
            item["arguments"] = text
        self.event("output_item.done", output_index=len(self._output), item=item)
        self._output.append(item)
        self._item, self._written = {}, ""

    def _response(self, status, **fields):
        fixed = {"id": "resp_1", "object": "response", "created_at": 1.0, "tools": []}
        fixed |= {"parallel_tool_calls": True, "tool_choice": "auto", "model": self.body["model"]}
        return fixed | {"status": status, "output": self._output, **fields}

    def _seal(self, item):
        return f"{item['id']} of {self.body['model']}"

    def _fault_in_items(self):
        if any(i.get("encrypted_content") != self._seal(i) for i in self.items("reasoning")):
            return "invalid_encrypted_content"
        ids = [item["call_id"] for item in self.items("function_call")]
        if len(set(ids)) < len(ids) or any(len(each) > 64 for each in ids):
            return "a call_id is repeated or too long"
        strict = (tool for tool in self.body.get("tools", []) if tool["strict"] is not False)
        if any(tool["parameters"].get("additionalProperties") is not False for tool in strict):
            return "'additionalProperties' is required to be supplied and to be false"
        for before, after in pairwise([{}, *self.body["input"], {}]):
            if before.get("type") == "reasoning" and "id" not in after:
                return "Item of type 'reasoning' was provided without its required following item."
            if "id" in after and after["type"] != "reasoning" and "id" not in before:
                return "Item was provided without its required 'reasoning' item."
        return None
