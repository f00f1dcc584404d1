"""What a person does to a live turn. Each returns False if it is to be tried again."""

import asyncio
import time

from benchmarks.soak.client import RETRY_SECONDS, Unexpected
from benchmarks.soak.plans import WITH_CHECK_INS
from benchmarks.soak.turns import Json
from benchmarks.soak.watching import Watch, first_of

CHECK_IN_SECONDS = 15


async def make_move(watch: Watch) -> None:
    turn = watch.turn
    if turn.hold in WITH_CHECK_INS:
        turn.check_in = await _check_in(watch)
    while not watch.ended.is_set() and not await MOVES[turn.move](watch):
        await first_of(watch.ended, seconds=RETRY_SECONDS)


async def release(watch: Watch) -> bool:
    watch.release()
    return True


async def stop(watch: Watch) -> bool:
    partial = "discard" if watch.dice.random() < 0.25 else "keep"
    run = await _ask(watch, f"runs/{_either_run(watch)}/stop", {"partial": partial}, refusals=())
    if run and run["run"]["state"] == "stopped" and not run["run"].get("continuedById"):
        await watch.confirm_stop()
    return True


async def hang_up(watch: Watch) -> bool:
    watch.hang_up()
    watch.turn.moved_at = time.monotonic()
    return True


async def skip(watch: Watch) -> bool:
    if not (calls := [call for call in (watch.held_call, watch.delegation) if call]):
        return False
    run, step = watch.dice.choice(calls)
    return bool(await _ask(watch, f"runs/{run}/steps/{step['id']}/skip"))


async def wrap_up(watch: Watch) -> bool:
    """If the run has just been cut off, this starts one that continues it."""
    watch.turn.continued_at = min(watch.turn.continued_at, time.monotonic())
    path = f"runs/{_either_run(watch)}"
    if watch.turn.check_in:
        path += f"/check-ins/{watch.turn.check_in['id']}"
    is_accepted = bool(await _ask(watch, f"{path}/wrap-up"))
    if is_accepted and watch.turn.hold in WITH_CHECK_INS:
        watch.release()  # A wrap-up does not cut the run's own model call.
    return is_accepted


async def redirect(watch: Watch) -> bool:
    if not watch.delegation:
        return False
    (run, step), turn = watch.delegation, watch.turn
    body = {"text": turn.note, "model": f"{turn.new_wire}/scripted" if turn.new_wire else None}
    return bool(await _ask(watch, f"runs/{run}/steps/{step['id']}/redirect", body))


async def note(watch: Watch) -> bool:
    """Sometimes it races the end of the answer."""
    if watch.dice.random() < 0.3:
        watch.release()
    if await _ask(watch, f"runs/{_either_run(watch)}/notes", {"text": watch.turn.note}):
        return await release(watch)
    return False


async def go_on(watch: Watch) -> bool:
    check_in = watch.turn.check_in
    path = check_in and f"runs/{_either_run(watch)}/check-ins/{check_in['id']}/go-on"
    return (not path or bool(await _ask(watch, path))) and await release(watch)


async def _check_in(watch: Watch) -> Json | None:
    deadline = time.monotonic() + CHECK_IN_SECONDS
    while not watch.ended.is_set():
        if asked := (await watch.client.get(f"runs/{watch.run}")).get("checkIns"):
            return dict(asked[-1])
        if time.monotonic() > deadline:
            raise Unexpected("The run did not check in.")
        await asyncio.sleep(RETRY_SECONDS)
    return None


def _either_run(watch: Watch) -> str:
    """A client may know only of the run that it started."""
    return watch.dice.choice([watch.turn.started[-1], watch.run])


async def _ask(
    watch: Watch, path: str, body: object = None, refusals: tuple[int, ...] = (409,)
) -> Json | None:
    """Returns the reply, or None if it is refused."""
    turn = watch.turn
    turn.tell(f"asks {path}")
    turn.asked_at = turn.asked_at or time.monotonic()
    reply = await watch.client.post(path, body, refusals=refusals)
    turn.tell(f"is answered {reply.status} {'' if reply.is_ok else reply.body!r}")
    turn.was_move_repeated |= reply.was_repeated
    if not reply.is_ok:
        return None
    turn.moved_at = time.monotonic()
    return dict(reply.json())


MOVES = {
    "wait": release,
    **{m.__name__: m for m in (release, stop, hang_up, skip, wrap_up, redirect, note, go_on)},
}
