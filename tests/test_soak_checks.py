"""Each of the soak's checks passes a sound record, and catches a fault that is planted in it."""

import subprocess
import sys

import pytest

from benchmarks.soak import checks, processes
from benchmarks.soak.files import Edit, Workspace
from benchmarks.soak.report import Counts
from benchmarks.soak.turns import ANSWER, ModelCall, Round, Row, Turn
from tests.support.waiting import eventually

KEY = "key-1-0"
REPEAT = "It was interrupted, and may already have had its effects. Approving repeats it."


def step(state, name="act", note="", is_inherited=False):
    about = {"kind": "tool", "name": name, "state": state, "note": note}
    return about | {"arguments": f'{{"key": "{KEY}"}}', "isInherited": is_inherited}


def run(pk, state, *steps, by=None, tokens=0):
    about = {"id": pk, "state": state, "continuedById": by, "notes": []}
    return about | {"steps": list(steps), "usage": {"completionTokens": tokens}}


def row(pk, state, why="", continues=None, at=0):
    return Row(pk, continues, state, why, True, at)


def call(task="turn-1", notes=0, answered_at=2, at=1, wire="chat"):
    return ModelCall(task, wire, at, notes, answered_at=answered_at, closed_at=at + 2)


def finished(**facts):
    sound = {
        "started": ["a"],
        "ended_at": 9,
        "runs": [run("a", "done")],
        "rows": [row("a", "done")],
        "calls": [call()],
        "stored": {"user": ["turn-1"], "assistant": [ANSWER]},
    }
    return Turn(1, **sound | facts)


def stopped():
    return finished(
        move="stop",
        moved_at=5,
        confirmed_at=5,
        processes={7: "sleep"},
        effects=[(KEY, 1)],
        calls=[call(answered_at=None)],
        runs=[run("a", "stopped", step("stopped"))],
        rows=[row("a", "stopped", "user")],
    )


def resumed():
    return finished(
        faults=["rolling_restart"],
        effects=[(KEY, 1)],
        downloads=[({"a.txt": b"one"}, {"a.txt": b"one"})],
        runs=[
            run("a", "stopped", step("done"), by="b"),
            run("b", "done", step("done", is_inherited=True)),
        ],
        rows=[row("a", "stopped", "shutdown"), row("b", "done", continues="a", at=3)],
    )


def repeated():
    turn = resumed()
    turn.runs = [run("a", "stopped", step("stopped"), by="b"), run("b", "done", step("done"))]
    turn.effects.append((KEY, 4))
    turn.decisions.append((step("awaiting_approval", note=REPEAT), "approve"))
    return turn


def approved():
    asked = step("done", "act_if_approved")
    return finished(
        runs=[run("a", "done", asked)], effects=[(KEY, 1)], decisions=[(asked, "approve")]
    )


def lost_three_times():
    chain = [("a", None, "b"), ("b", "a", "c"), ("c", "b", None)]
    return finished(
        faults=["freeze_three_times"],
        runs=[run(pk, "failed", by=by) for pk, _, by in chain],
        rows=[row(pk, "failed", "worker_lost", earlier) for pk, earlier, _ in chain],
    )


def noted():
    return finished(move="note", moved_at=1.5, calls=[call(), call(notes=1, at=3, answered_at=4)])


def noted_at_a_restart():
    turn = resumed()
    turn.move, turn.moved_at, turn.calls = "note", 2, [call(answered_at=None), call(notes=1, at=3)]
    turn.stored["assistant"].insert(0, "Here is ")
    return turn


def noted_late():
    turn = finished(move="note", moved_at=3)
    turn.runs[0]["notes"] = [{"readByStepId": None}]
    return turn


def redirected():
    calls = [call("turn-1.b"), call("turn-1.a", notes=1, wire="messages"), call(notes=1)]
    return finished(
        move="redirect", moved_at=1, holder="turn-1.a", new_wire="messages", calls=calls
    )


def limited():
    return finished(
        hold="limit",
        move="release",
        scripts={"turn-1": [Round(tokens=85), Round(tokens=30), Round()]},
        runs=[run("a", "stopped", tokens=115)],
        rows=[row("a", "stopped", "budget")],
    )


def setting(name, value):
    return lambda turn: setattr(turn, name, value)


def adding(name, value):
    return lambda turn: getattr(turn, name).append(value)


def in_call(place, name, value):
    return lambda turn: setattr(turn.calls[place], name, value)


def in_run(place, **changes):
    return lambda turn: turn.runs[place].update(changes)


PLANTED = [
    (checks.processes_are_dead, stopped, setting("survivors", {7: "sleep"})),
    (checks.nothing_starts_after_a_stop, stopped, adding("calls", call(at=6))),
    (checks.nothing_starts_after_a_stop, stopped, setting("effects", [(KEY, 6)])),
    (checks.sockets_are_closed, stopped, in_call(0, "closed_at", None)),
    (checks.sockets_are_closed, stopped, in_call(0, "closed_at", 8)),
    (checks.effects_happen_once, resumed, adding("effects", (KEY, 4))),
    (checks.effects_happen_once, resumed, setting("effects", [])),
    (checks.effects_happen_once, repeated, adding("effects", (KEY, 5))),
    (checks.effects_happen_once, repeated, setting("decisions", [(step("", note=REPEAT), "deny")])),
    (checks.effects_happen_once, repeated, setting("decisions", [(step(""), "approve")])),
    (checks.effects_happen_once, approved, setting("decisions", [])),
    (checks.finished_calls_are_kept, resumed, in_run(1, steps=[step("done")])),
    (checks.stops_are_final, stopped, adding("rows", row("b", "done", continues="a"))),
    (checks.stops_are_final, stopped, adding("rows", row("c", "done", continues="b", at=6))),
    (checks.cut_runs_resume_once, resumed, lambda turn: turn.rows.pop()),
    (checks.cut_runs_resume_once, resumed, adding("rows", row("c", "done", continues="a"))),
    (checks.cut_runs_resume_once, resumed, in_run(0, continuedById=None)),
    (checks.other_runs_stay_ended, lost_three_times, adding("rows", row("d", "done", "", "c"))),
    (checks.other_runs_stay_ended, lost_three_times, setting("is_resumable", False)),
    (checks.files_are_as_modelled, resumed, adding("downloads", ({"a": b"1"}, {"a": b"11"}))),
    (checks.files_are_as_modelled, resumed, adding("downloads", ({}, {"a": b""}))),
    (checks.notes_are_read, noted, in_call(1, "notes", 0)),
    (checks.notes_are_read, noted, in_call(1, "notes", 2)),
    (checks.notes_are_read, noted_late, setting("moved_at", 1.5)),
    (checks.notes_are_read, noted_late, in_run(0, notes=[])),
    (checks.redirects_are_followed, redirected, in_call(0, "answered_at", None)),
    (checks.redirects_are_followed, redirected, in_call(1, "notes", 0)),
    (checks.redirects_are_followed, redirected, in_call(1, "wire", "chat")),
    (checks.redirects_are_followed, redirected, in_call(2, "notes", 0)),
    (checks.limits_hold, limited, setting("rows", [row("a", "done")])),
    (checks.limits_hold, limited, setting("moved_at", 1)),
    (checks.histories_are_valid, finished, in_call(0, "fault", "a tool call without a result")),
    (checks.messages_are_kept, finished, setting("stored", {"assistant": [ANSWER]})),
    (checks.messages_are_kept, resumed, lambda turn: turn.stored["assistant"].insert(0, "Here ")),
    (checks.messages_are_kept, noted, lambda turn: turn.stored["assistant"].insert(0, "Here ")),
    (checks.messages_are_kept, noted_at_a_restart, lambda turn: turn.stored["assistant"].pop()),
    (
        checks.messages_are_kept,
        noted_at_a_restart,
        setting("stored", {"user": ["turn-1"], "assistant": [ANSWER] * 4}),
    ),
    (checks.turns_end_for_a_reason, finished, setting("rows", [row("a", "running")])),
    (checks.turns_end_for_a_reason, finished, setting("trouble", "TimeoutError()")),
    (checks.turns_end_for_a_reason, resumed, setting("faults", [])),
]


@pytest.mark.parametrize(("check", "sound", "plant"), PLANTED)
def test_a_check_catches_a_planted_fault(check, sound, plant):
    turn = sound()
    assert list(check(turn))
    assert Counts().add_turn(turn) == []
    plant(turn)
    assert any(check(turn))


def test_every_check_has_a_planted_fault():
    assert {check for check, *_ in PLANTED} == set(checks.CHECKS.values())


def test_a_killed_workers_unconfirmed_step_excuses_no_survivor():
    turn = stopped()
    turn.survivors, turn.faults = {7: "sleep"}, ["freeze_worker"]
    assert any(checks.processes_are_dead(turn))
    turn.runs = [run("a", "stopped", step("unconfirmed"))]
    assert list(checks.processes_are_dead(turn)) == []
    turn.faults = ["kill_worker"]
    assert any(checks.processes_are_dead(turn))


def test_a_traceback_is_found():
    clean, broken = checks.logs_are_clean(["run done", "run crashed\nTraceback (most recent"])
    assert not clean
    assert "run crashed" in broken


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_real_process_is_found_until_it_has_died():
    mark = processes.mark_of(1)
    with subprocess.Popen(["sleep", mark]) as sleeper:
        try:
            found = eventually(lambda: processes.marked(mark))
            assert [*processes.still_alive(found)] == [sleeper.pid]
            assert any(checks.nothing_is_left(processes.marked(processes.mark_of())))
            assert not processes.marked(processes.mark_of(2))
        finally:
            sleeper.kill()
        eventually(lambda: not processes.still_alive(found))


def test_the_model_of_the_files_follows_edits_and_undos():
    workspace = Workspace()
    workspace.add_run("a", [Edit("write", "x", b"1\nEND\n"), Edit("write", "y", b"y")])
    workspace.add_run("b", [Edit("insert", "x", b"2\n"), Edit("append", "x", b"3\n")])
    workspace.add_run("c", [Edit("remove", "y")])
    assert workspace.files == {"x": b"1\n2\nEND\n3\n"}
    assert [*map(workspace.can_undo, workspace.layers)] == [False, True, True]
    workspace.layers[1].is_undone = workspace.layers[2].is_undone = True
    assert workspace.files == {"x": b"1\nEND\n", "y": b"y"}


def test_batches_add_up(tmp_path):
    paths = [tmp_path / "seed-1.json", tmp_path / "seed-2.json"]
    for path, survivors in zip(paths, [{}, {7: "sleep"}], strict=True):
        turn, counts = stopped(), Counts()
        turn.survivors = survivors
        counts.add_turn(turn)
        counts.write(path)
    tables = Counts.read(paths).tables()
    assert "| No process outlives a stopped or ended call | 2 | 1 |" in tables
    assert "| Runs | 2 |" in tables


def test_a_loss_that_only_parked_the_run_counts_among_the_three():
    turn = lost_three_times()
    turn.runs[1:] = [run("b", "failed")]
    turn.rows[1:] = [row("b", "failed", "worker_lost", "a")]
    assert Counts().add_turn(turn)

    turn.rows[1] = turn.rows[1]._replace(workers_lost=2)
    assert not Counts().add_turn(turn)
