import json

from documented import client
from serving import Place, serve, weather

SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}}
USUAL = {
    "model": "assistant",
    "tools": [{"type": "function", "name": "weather", "parameters": SCHEMA}],
}


def ask(question):
    response = client.responses.create(input=question, **USUAL)
    while calls := [item for item in response.output if item.type == "function_call"]:
        results = [
            {
                "type": "function_call_output",
                "call_id": call.call_id,
                "output": weather(**json.loads(call.arguments)),
            }
            for call in calls
        ]
        response = client.responses.create(input=results, previous_response_id=response.id, **USUAL)
    return response.output_text


def stream(question):
    with client.responses.stream(input=question, **USUAL) as events:
        return events.get_final_response().output_text


def identify(question, picture):
    parts = [
        {"type": "input_text", "text": question},
        {"type": "input_image", "image_url": f"data:image/png;base64,{picture}"},
    ]
    asked = [{"role": "user", "content": parts}]
    response = client.responses.parse(model="assistant", input=asked, text_format=Place)
    return response.output_parsed.landmark


serve(ask=ask, stream=stream, identify=identify)
