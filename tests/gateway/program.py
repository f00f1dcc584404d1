"""A program that keeps its own history, and sends all of it with each request."""

from concurrent.futures import ThreadPoolExecutor
from uuid import UUID

from agents.models import Run

PIXEL = (
    "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGA"
    "hKmMIQAAAABJRU5ErkJggg=="
)


def tool(name):
    return {"type": "function", "function": {"name": name, "parameters": {"type": "object"}}}


def said(role, content):
    return {"role": role, "content": content}


def with_image(text, url=PIXEL):
    image = {"type": "image_url", "image_url": {"url": url}}
    return said("user", [{"type": "text", "text": text}, image])


def saying(text):
    return lambda call: call.say(text).finish()


def using(*calls):
    return lambda call: call.use(*calls)


class Program:
    def __init__(self, api, provider, model="assistant", **options):
        self.api, self.provider = api, provider
        self.options = {"model": model, **options}
        self.system, self.history = "Be brief.", []
        # The latest request's run, and the last call that the provider got for it.
        self.run = self.call = None

    def post(self, **options):
        messages = [said("system", self.system), *self.history]
        body = {"messages": messages, **self.options, **options}
        return self.api.post("/v1/chat/completions", json=body)

    def step(self, *scripts, **options):
        """Sends the history as it is. Each script plays one call of the model."""
        with ThreadPoolExecutor(1) as pool:
            pending = pool.submit(self.post, **options)
            for script in scripts:
                self.call = self.provider.next_call()
                script(self.call)
            response = pending.result()
        assert response.status_code == 200, response.text
        self.run = Run.objects.get(pk=UUID(response.headers["X-Request-Id"]))
        self.history.append(reply := response.json()["choices"][0]["message"])
        return reply

    def ask(self, question, *scripts, **options):
        self.history.append(said("user", question))
        return self.step(*scripts, **options)

    def add_results(self, *results):
        for call, result in zip(self.history[-1]["tool_calls"], results, strict=True):
            self.history.append(said("tool", result) | {"tool_call_id": call["id"]})
