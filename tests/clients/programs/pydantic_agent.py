from base64 import b64decode

from documented import agent
from pydantic_ai import BinaryContent
from serving import Place, serve, weather

agent.tool_plain(weather)


def ask(question):
    return agent.run_sync(question).output


def stream(question):
    return agent.run_stream_sync(question).get_output()


def identify(question, picture):
    image = BinaryContent(b64decode(picture), media_type="image/png")
    return agent.run_sync([question, image], output_type=Place).output.landmark


serve(ask=ask, stream=stream, identify=identify)
