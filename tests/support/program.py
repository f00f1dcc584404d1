"""A program with a tool of its own, which keeps its history and asks /v1 as a coding agent does."""

from concurrent.futures import ThreadPoolExecutor

from agents.models import Token
from tests.support.client import Api
from tests.support.waiting import PATIENCE

SHELL = {"type": "function", "function": {"name": "shell", "parameters": {"type": "object"}}}
LS = ("shell", {"command": "ls"})


class Program:
    def __init__(self, server, provider, cleanup, person):
        secret = Token.objects.issue(person.user, "laptop")
        self.api = cleanup.enter_context(Api(server.url, secret))
        self.token, self.provider = Token.objects.with_secret(secret), provider
        self._pool = ThreadPoolExecutor()
        cleanup.callback(self._pool.shutdown, wait=False)
        self.options = {"model": "assistant", "tools": [SHELL]}
        self.messages = []
        self.tell("Mend the tests")

    def tell(self, text):
        self.messages.append({"role": "user", "content": text})
        return self

    def ask(self, **options):
        """Sends its history, and returns the provider's side of the call."""
        self.pending = self._pool.submit(self.post, **options)
        return self.provider.next_call()

    def post(self, **options):
        body = {**self.options, "messages": self.messages, **options}
        return self.api.post("/v1/chat/completions", json=body)

    def reply(self):
        """Waits for the reply. It keeps a whole one, and runs the calls in it."""
        response = self.pending.result(PATIENCE)
        self.run = response.headers["X-Request-Id"]
        if response.is_success and "json" in response.headers["Content-Type"]:
            message = response.json()["choices"][0]["message"]
            self.messages.append(message)
            for call in message.get("tool_calls") or ():
                self.messages.append(
                    {"role": "tool", "tool_call_id": call["id"], "content": "a.py"}
                )
        return response

    def step(self, text=""):
        """Has the model call its tool, which leaves it between two calls. Returns the run's id."""
        self.ask().say(*filter(None, [text])).use(LS)
        assert self.reply().is_success
        return self.run

    def refusal(self, **options):
        """Returns the words that refuse its next request, which no provider may hear of."""
        calls = len(self.provider.calls)
        response = self.post(**options)
        assert (response.status_code, response.headers["X-Should-Retry"]) == (400, "false")
        assert response.json()["error"]["code"] == "stopped_by_person"
        assert len(self.provider.calls) == calls
        return response.json()["error"]["message"]
