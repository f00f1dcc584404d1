import time

# Only ever reached by a failing test, so it asserts no speed. It outlasts a worker's restart under
# coverage on a slow, busy machine.
PATIENCE = 45


def eventually(probe, patience=PATIENCE):
    """Waits for a state that announces itself by no event, and returns the truthy value."""
    start = time.monotonic()
    while not (value := probe()):
        waited = time.monotonic() - start
        assert waited < patience, "the awaited state never came"
        # A probe is often a request, and would take the processor from the work that it awaits.
        time.sleep(min(0.02 + waited / 5, 0.2))
    return value
