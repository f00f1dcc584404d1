"""The checks. Each reads a turn's record, and yields once for each thing that it looked at:
nothing if all is well, or else what is wrong. So they also count how often they were exercised.
"""

from collections import Counter
from collections.abc import Callable, Iterator

from benchmarks.soak.processes import Processes
from benchmarks.soak.turns import ANSWER, LIVE, Json, Row, Turn, key_in

Findings = Iterator[str | None]

MAX_LOST_WORKERS = 3
# The provider shares a processor with all else, so it may learn of a hang-up this much later.
HANG_UP_SECONDS = 2
_BY_FAULTS = ("shutdown", "worker_lost", "storage_failed", "halted")


def unless(is_well: object, complaint: str) -> str | None:
    return None if is_well else complaint


def processes_are_dead(turn: Turn) -> Findings:
    if (turn.processes or turn.survivors) and not turn.may_still_work:
        yield unless(not turn.survivors, f"still alive: {turn.survivors}")


def nothing_starts_after_a_stop(turn: Turn) -> Findings:
    if turn.confirmed_at and not turn.may_still_work:
        starts = [(call.task, call.opened_at) for call in turn.calls] + turn.effects
        late = [what for what, at in starts if turn.confirmed_at < at < turn.continued_at]
        yield unless(not late, f"began after the stop: {late}")


def sockets_are_closed(turn: Turn) -> Findings:
    for call in (call for call in turn.calls if not call.answered_at):
        is_of_stop = turn.confirmed_at and call.opened_at < turn.confirmed_at
        latest = (turn.confirmed_at if is_of_stop else None) or turn.ended_at
        is_closed = call.closed_at and (
            turn.may_still_work or call.closed_at < latest + HANG_UP_SECONDS
        )
        yield unless(is_closed, f"the call for {call.task} was left open")


def effects_happen_once(turn: Turn) -> Findings:
    """Each repeat needs its own approval, and so does the first time for a tool that asks."""
    counts = Counter(key for key, _ in turn.effects)
    calls = {key_in(step): step for step in turn.steps if key_in(step) not in {"", *turn.edits}}
    done = {key_in(step) for step in turn.steps if step["state"] == "done"} & calls.keys()
    for key in counts.keys() | done:
        approved = [s for s, choice in turn.decisions if choice == "approve" and key_in(s) == key]
        allowed = 1 + sum(map(is_repeat, approved))
        if key not in calls or calls[key]["name"] == "act_if_approved":
            allowed = min(allowed, len(approved))
        yield unless(1 <= counts[key] <= allowed, f"{key}: {counts[key]} times, {allowed} allowed")


def finished_calls_are_kept(turn: Turn) -> Findings:
    for place, run in enumerate(turn.runs[:-1], 1):
        later = {key_in(s) for r in turn.runs[place:] for s in r["steps"] if not s["isInherited"]}
        for key in filter(None, (key_in(s) for s in run["steps"] if s["state"] == "done")):
            yield unless(key not in later, f"{key} had finished, and was made again")


def stops_are_final(turn: Turn) -> Findings:
    stopped = {row.id for row in turn.rows if row.state == "stopped" and row.why != "shutdown"}
    told_at = turn.moved_at if turn.move == "stop" else None
    if stopped or told_at:
        back = [
            row.id
            for row in _by_itself(turn)
            if row.continues in stopped
            or (told_at and told_at < row.created_at < turn.continued_at)
        ]
        yield unless(not back, f"came back as {back}")


def cut_runs_resume_once(turn: Turn) -> Findings:
    for run in _to_resume(turn):
        taken_over = [row.id for row in _by_itself(turn) if row.continues == run]
        told = [each.get("continuedById") for each in turn.runs if each["id"] == run]
        is_well = len(taken_over) == 1 and told == taken_over
        yield unless(is_well, f"{run} went on as {taken_over}, and its client heard {told}")


def other_runs_stay_ended(turn: Turn) -> Findings:
    """No run starts by itself but for a resumable one that was cut, at most twice by a loss."""
    may_resume = set(_to_resume(turn))
    strays = [row.id for row in _by_itself(turn) if row.continues not in may_resume]
    if strays or any(row.why in _BY_FAULTS and row.id not in may_resume for row in turn.rows):
        yield unless(not strays, f"nobody started {strays}")


def files_are_as_modelled(turn: Turn) -> Findings:
    for expected, found in turn.downloads:
        yield unless(found == expected, f"expected {expected}, found {found}")


def notes_are_read(turn: Turn) -> Findings:
    """Only one that is accepted after the model's last word may be shown as unread instead."""
    if turn.move == "note" and turn.moved_at and turn.state == "done":
        last = [call for call in turn.calls if call.task == turn.name and call.answered_at][-1]
        is_once = last.notes == 1 or (turn.was_move_repeated and last.notes)
        is_late = not last.notes and turn.moved_at > (last.answered_at or 0)
        is_shown = any(not note["readByStepId"] for note in turn.runs[-1]["notes"])
        yield unless(is_once or (is_late and is_shown), f"it was read {last.notes} times")


def redirects_are_followed(turn: Turn) -> Findings:
    """The agent reads the note on the picked model, its parent is told, and no sibling is cut."""
    if turn.move != "redirect" or not turn.moved_at or turn.state != "done":
        return
    last = {call.task: call for call in turn.calls}
    agent, parent = last.get(turn.holder), last.get(turn.holder.removesuffix(".a"))
    cut = [call.task for call in turn.calls if call.task.endswith(".b") and not call.answered_at]
    yield (
        unless(agent and agent.notes, "the agent never read the note")
        or unless(agent and agent.wire == (turn.new_wire or turn.wire), "it had the wrong model")
        or unless(parent and parent.notes, "its parent was not told")
        or unless(turn.faults or not cut, f"a sibling was cut: {cut}")
    )


def limits_hold(turn: Turn) -> Findings:
    """The script passes the limit only if what earlier runs of the turn spent is counted."""
    is_seen_through = len(turn.started) == 1 and turn.rows and turn.rows[-1].why not in _BY_FAULTS
    if turn.hold == "limit" and turn.move in ("go_on", "release") and is_seen_through:
        spent = sum(run["usage"]["completionTokens"] for run in turn.runs)
        planned = sum(each.tokens for each in turn.scripts[turn.name][:-1])
        # A lost worker takes with it the count of a call that it had not saved.
        if spent >= planned:
            wanted = "" if turn.moved_at else "budget"
            yield unless(turn.rows[-1].why == wanted, f"it ended as {turn.rows[-1]}")


def histories_are_valid(turn: Turn) -> Findings:
    yield from (call.fault for call in turn.calls)


def messages_are_kept(turn: Turn) -> Findings:
    """The question is stored once, and a finished answer whole, with nothing repeated."""
    if turn.stored is not None:
        asked, parts = turn.stored.get("user", []), turn.stored.get("assistant", [])
        said = "".join(parts[1:] if _is_opening_ended_by_note(turn, parts) else parts)
        answers = [ANSWER] if turn.move != "note" else [ANSWER * times for times in (1, 2, 3)]
        is_whole = turn.state != "done" or said in answers
        yield unless(asked.count(turn.name) == 1 and is_whole, f"stored: {turn.stored}")


def _is_opening_ended_by_note(turn: Turn, parts: list[str]) -> bool:
    """A run that takes over reads a waiting note at once, so the text that was cut stays so."""
    was_cut = any(row.why in _BY_FAULTS for row in turn.rows)
    opens_unfinished = len(parts) > 1 and parts[0] != ANSWER and ANSWER.startswith(parts[0])
    return turn.move == "note" and was_cut and opens_unfinished


def turns_end_for_a_reason(turn: Turn) -> Findings:
    """Nothing is stuck, left live, refused, or cut off without a cause."""
    reasons = {"", *(_BY_FAULTS if turn.faults else ())}
    reasons |= {"stop": {"user"}, "hang_up": {"disconnected"}}.get(turn.move, set())
    reasons |= {"budget"} if turn.hold == "limit" else set()
    odd = [row for row in turn.rows if row.state in LIVE or row.why not in reasons]
    yield turn.trouble or unless(turn.rows and not odd, f"its runs ended as {odd}")


def nothing_is_left(left: Processes) -> Findings:
    yield unless(not left, f"still alive: {left}")


def logs_are_clean(logs: list[str]) -> Findings:
    for log in logs:
        before, found, _ = log.partition("Traceback")
        yield unless(not found, f"it follows {before[-200:]!r}")


def is_repeat(step: Json) -> bool:
    return "Approving repeats it" in step["note"]


def _by_itself(turn: Turn) -> list[Row]:
    return [row for row in turn.rows if row.id not in turn.started]


def _to_resume(turn: Turn) -> Iterator[str]:
    """Yields each run that a worker's end cut off, and that another must take over."""
    losses = 0
    for row in turn.rows:
        losses = (0 if row.id in turn.started else losses) + (row.why == "worker_lost")
        if "freeze_three_times" in turn.faults:  # A loss that only parks a run leaves no row.
            losses = max(losses, row.workers_lost + (row.why == "worker_lost"))
        is_cut = row.why in ("shutdown", "worker_lost")
        if is_cut and turn.is_resumable and losses < MAX_LOST_WORKERS:
            yield row.id


CHECKS: dict[str, Callable[[Turn], Findings]] = {
    "No process outlives a stopped or ended call": processes_are_dead,
    "No model call or effect begins after a confirmed stop": nothing_starts_after_a_stop,
    "The socket of a model call that is cut closes": sockets_are_closed,
    "An effect happens once, and once more for each approved repeat": effects_happen_once,
    "A finished call is not made again": finished_calls_are_kept,
    "A stopped run does not return": stops_are_final,
    "A resumable run that is cut is resumed exactly once": cut_runs_resume_once,
    "Any other run that is cut stays ended": other_runs_stay_ended,
    "The files are as expected, byte for byte": files_are_as_modelled,
    "A note is read once, or came too late and says so": notes_are_read,
    "A redirect is followed": redirects_are_followed,
    "A limit holds, or is raised by Go on": limits_hold,
    "The prompt is valid for its wire": histories_are_valid,
    "No message is lost or doubled": messages_are_kept,
    "A turn ends, and for a reason": turns_end_for_a_reason,
}
