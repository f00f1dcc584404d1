"""Notes which forms and buttons a browser test used before its last assertion."""

import ast
import sys
import time
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from uuid import uuid4

TESTS = str(Path(__file__).parents[1])
# It runs in each page, and writes what `Recording.hear` reads to the console.
RECORDER = Path(__file__).with_name("recorder.js")


class Recording:
    def __init__(self):
        self.has_passed = True
        self._uses = []
        self._asserted_at = 0

    def hear(self, report):
        match report.split(" ", 3):
            case ["control", "used", milliseconds, place]:
                self._uses.append((place, int(milliseconds) / 1000))
            case ["control", "refused", _, place]:
                # A request that the server refused shows nothing of what the control is for.
                for use in [use for use in self._uses if use[0] == place][-1:]:
                    self._uses.remove(use)

    @contextmanager
    def watching_assertions(self):
        def on_line(frame, event, argument):
            if event == "line" and frame.f_lineno in _assertions_in(frame.f_code.co_filename):
                self._asserted_at = time.time()
            return on_line

        def on_call(frame, event, argument):
            return on_line if frame.f_code.co_filename.startswith(TESTS) else None

        earlier = sys.gettrace()
        sys.settrace(on_call)
        try:
            yield
        finally:
            sys.settrace(earlier)

    def proven(self):
        return {place for place, at in self._uses if self.has_passed and at <= self._asserted_at}

    def save(self, folder):
        Path(folder, uuid4().hex).write_text("\n".join(self.proven()))


@cache
def _assertions_in(file):
    """The lines on which an `assert` or one of Playwright's `expect(…).to_…()` begins."""
    return {
        node.lineno
        for node in ast.walk(ast.parse(Path(file).read_text()))
        if isinstance(node, ast.Assert)
        or (isinstance(node, ast.Expr) and ast.unparse(node).startswith("expect("))
    }
