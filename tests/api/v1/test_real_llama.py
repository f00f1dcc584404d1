"""Both routes in front of real llama.cpp, on each of its wires."""

import json

import pytest

from tests.api.v1.conftest import WIRES
from tests.llm.test_real_wires import gguf_path, llama, move_to  # noqa: F401

pytestmark = [pytest.mark.llama, pytest.mark.timeout(600)]

# So small a model ends its JSON only if it has no other choice.
CITY = {
    "type": "object",
    "properties": {"city": {"type": "string", "enum": ["Paris", "Rome"]}},
    "required": ["city"],
    "additionalProperties": False,
}


@pytest.mark.parametrize("api", WIRES)
def test_it_keeps_to_a_schema_and_reads_a_clients_result(api, llama, ways, provider):  # noqa: F811
    tools, (chat, *_, responses) = [{"name": "weather", "parameters": CITY}], ways
    question = chat.question("What is the weather in Paris?")
    provider.answer_with(lambda call: call.use(("weather", {"city": "Paris"})))
    first = responses.ask([question], tools)
    move_to(llama, api)

    place = chat.ask([question], schema=CITY, temperature=0, max_tokens=30)
    history = [question, *first.items, responses.result(first.calls[0][0], "Sunny")]
    answer = responses.ask(history, tools, temperature=0, max_output_tokens=16)

    assert json.loads(place.text) == {"city": "Paris"}
    assert answer.text or answer.calls
