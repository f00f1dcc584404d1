import time

# Only ever reached by a failing test, so it asserts no speed. It outlasts a worker's restart under
# coverage on a slow, busy machine.
PATIENCE = 45


def eventually(probe, patience=PATIENCE):
    """Waits for a state that announces itself by no event, and returns the truthy value."""
    deadline = time.monotonic() + patience
    while not (value := probe()):
        assert time.monotonic() < deadline, "the awaited state never came"
        time.sleep(0.02)
    return value
