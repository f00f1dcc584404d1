"""Lets a test drive a library through standard input and output, with one JSON value a line."""

import json
import sys

from pydantic import BaseModel


class Place(BaseModel):
    landmark: str


def tell(**news):
    print(json.dumps(news), flush=True)


def weather(city: str) -> str:
    """Returns the weather in a city."""
    tell(weather=city)
    return json.loads(sys.stdin.readline())


def serve(**verbs):
    for line in sys.stdin:
        verb, *arguments = json.loads(line)
        try:
            tell(answer=verbs[verb](*arguments))
        except Exception as error:
            tell(error=str(error))
