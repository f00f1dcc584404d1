from documented import model
from langchain.agents import create_agent
from serving import Place, serve, weather


def ask(question):
    return create_agent(model, [weather]).invoke({"messages": question})["messages"][-1].text


def stream(question):
    return "".join(chunk.text for chunk in model.bind_tools([weather]).stream(question))


def identify(question, picture):
    parts = [
        {"type": "text", "text": question},
        {"type": "image", "base64": picture, "mime_type": "image/png"},
    ]
    return model.with_structured_output(Place).invoke([{"role": "user", "content": parts}]).landmark


serve(ask=ask, stream=stream, identify=identify)
