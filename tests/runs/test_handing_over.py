"""The races around a run that has no worker, with the rival moving at one seam.

Each run here stops if abandoned and has no page open, so no server that is running claims it.
A decision counts as an open page, so a test that goes on after one does so in a transaction.
"""

from datetime import timedelta
from uuid import uuid4

import pytest
from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from agents.backups.restoring import resume_nothing
from agents.errors import Refusal
from agents.models import Agent, Conversation, FileChange, Install, Message, Run, Step, Stop, Worker
from agents.models.run import NOBODY
from agents.runner import workers
from agents.runs import check_ins, editing, parking, progress, skips
from agents.runs.approvals import decide
from agents.runs.claiming import claim, due_runs
from agents.runs.continuing import Continue
from agents.runs.oversight import Selection
from agents.runs.progress import Draft
from agents.runs.resuming import latest_of
from agents.runs.rights import stop_runs_without_right
from agents.runs.sending import Send
from agents.runs.settling import close_out, settle
from agents.runs.stopping import StopRequest, request_stop
from tests.support.worker import WORKER

SHUTDOWN = StopRequest(reason=Stop.Reason.SHUTDOWN, worker=WORKER)
APPROVED, AWAITING = Step.Decision.APPROVED, Step.State.AWAITING_APPROVAL


@pytest.fixture
def user(alice):
    return alice.user


@pytest.fixture
def run(user, assistant):
    chat = Conversation.objects.create(owner=user, agent=assistant)
    return Send(user, chat.pk, "Hi", stop_if_abandoned=True, resumable=True).accept(WORKER)


def add_step(run, kind="tool", **fields):
    step = Step(run=run, agent=run.agent, kind=kind, position=run.steps.count(), **fields)
    assert progress.advance(run, [], [step])
    return step


def write(run, text):
    step = add_step(run, "model")
    progress.save_drafts([Draft(step, text)], WORKER)


def fresh(run):
    return Run.objects.get(pk=run.pk)


def shut_down(run):
    request_stop([run.pk], SHUTDOWN)
    settle(run.pk, WORKER, [], None)
    return latest_of(fresh(run))


def lose(run):
    close_out(run.pk, WORKER)
    return latest_of(fresh(run))


def claimed(run):
    [run] = claim([run.pk], WORKER)
    return run


def park(run):
    return parking.park(run, [], fresh(run).version, timezone.now() + timedelta(days=1))


def test_of_two_who_close_it_out_and_two_who_claim_it_one_wins(run):
    successor = lose(run)

    assert lose(run) == successor != run
    assert (claim([successor.pk], WORKER), claim([successor.pk], uuid4())) == ([successor], [])
    assert not progress.advance(run, [], [])


def test_a_stop_while_a_shutdown_is_stopping_it_wins(run, user):
    request_stop([run.pk], SHUTDOWN)

    assert request_stop([run.pk], StopRequest(by=user)) == [run.pk]
    assert request_stop([run.pk], StopRequest(by=user)) == []

    assert (lose(run), fresh(run).stop.reason) == (run, "user")


def test_a_stop_that_names_the_first_run_settles_the_latest_at_once(run, user):
    latest = shut_down(claimed(lose(run)))
    assert request_stop([run.pk], StopRequest(reason=Stop.Reason.TIMEOUT)) == []

    assert request_stop([run.pk], StopRequest(by=user)) == [latest.pk]

    assert (fresh(latest).state, claim([latest.pk], WORKER)) == ("stopped", [])
    continued = Continue(user, run.pk).accept(WORKER)
    assert request_stop([run.pk], StopRequest(by=user)) == []
    assert (continued.continues_id, fresh(continued).state) == (latest.pk, "queued")


def test_a_nested_agents_stop_finds_its_run_between_two_workers(run, equip):
    equip("clerk")
    equip("scribe")
    add_step(run, delegate_id="scribe", state="done", ended_at=timezone.now())
    add_step(run, delegate_id="clerk")
    successor = shut_down(run)

    assert [Selection(agent=name).find()[1] for name in ("clerk", "scribe")] == [[successor.pk], []]
    Agent.objects.get(pk="clerk").groups.create(name="Others")
    stop_runs_without_right()

    assert fresh(successor).stop.reason == "admin"


def test_a_discard_takes_the_whole_answer_back_to_a_persons_continue(run, user):
    write(run, "Kept")
    request_stop([run.pk], StopRequest(by=user))
    close_out(run.pk, WORKER)
    first = Continue(user, run.pk, stop_if_abandoned=True).accept(WORKER)
    write(first, " before")
    FileChange.objects.create(run=first, path="a", digest_after="a", size_before=0, size_after=1)
    write(second := claimed(lose(first)), " after")

    request_stop([first.pk], StopRequest(by=user, partial="discard"))
    close_out(second.pk, WORKER)

    assert list(Message.objects.values_list("text", flat=True)) == ["Hi", "Kept"]
    assert fresh(first).is_undone


def test_only_lost_workers_count_towards_giving_up(run):
    for end in (lose, shut_down, shut_down, shut_down, lose):
        run = claimed(end(run))

    assert lose(run) == run
    assert (fresh(run).error_code, Run.objects.live().count()) == ("worker_lost", 0)
    assert "3 times" in fresh(run).error_message


def deactivate():
    User.objects.update(is_active=False)


def pause():
    Install.objects.update_or_create({"is_paused": True})


@pytest.mark.parametrize("forbid", [deactivate, pause, resume_nothing])
def test_nothing_takes_over_that_could_not_be_started(run, forbid):
    forbid()

    close_out(run.pk, fresh(run).worker)

    assert (Run.objects.get().state, Message.objects.get().run) == ("failed", run)


def test_a_pause_between_two_workers_ends_the_run(run):
    successor = shut_down(run)
    pause()

    assert (claim([successor.pk], WORKER), fresh(successor).error_code) == ([], "paused")


def test_it_keeps_its_own_effort_whatever_the_chat_has_picked_since(run):
    Conversation.objects.update(effort="high")

    assert shut_down(run).effort == ""


def test_controls_that_name_the_earlier_run_pass_on(run, user):
    waiting, running, skipped_early = add_step(run, state=AWAITING), add_step(run), add_step(run)
    request_stop([run.pk], SHUTDOWN)
    skips.skip(user, run.pk, skipped_early.pk)
    successor = lose(run)

    with transaction.atomic():
        decide(user, run.pk, waiting.pk, APPROVED)
        skips.skip(user, run.pk, running.pk)
        with pytest.raises(Refusal):
            skips.skip(user, run.pk, uuid4())
        successor = claimed(successor)

    assert [step.decision for step in successor.steps.all()] == ["approved", "skipped", "skipped"]
    last = shut_down(successor)
    assert last.steps.first().decision == "approved"
    assert skips.wrap_up(user, run.pk) == last.pk
    request_stop([run.pk], StopRequest(by=user))
    editing.discard_answer(user, run.pk)
    assert fresh(last).stop.partial == "discard"


def test_an_approval_that_is_sent_again_does_not_approve_a_repeat(run, user):
    step = add_step(run, state=AWAITING)
    decide(user, run.pk, step.pk, APPROVED)
    run.steps.update(state="running")
    successor = claimed(lose(run))
    successor.steps.update(state=AWAITING, ended_at=None, is_inherited=False)

    decide(user, run.pk, step.pk, APPROVED)

    assert successor.steps.get().decision == ""


@pytest.mark.parametrize("is_by_hand", [False, True], ids=["resumed", "continued"])
@transaction.atomic
def test_a_repeat_can_be_approved_before_its_question_has_been_saved(run, user, is_by_hand):
    cut_off = add_step(run, acted=True)
    if is_by_hand:
        request_stop([run.pk], StopRequest(by=user))
        settle(run.pk, WORKER, [], None)
    later = Continue(user, run.pk).accept(WORKER) if is_by_hand else lose(run)

    with pytest.raises(Refusal, match="no longer waiting"):
        decide(user, run.pk, cut_off.pk, APPROVED)
    decide(user, later.pk, later.steps.get().pk, APPROVED)

    assert later.steps.get().decision == APPROVED


def test_a_call_that_is_denied_between_two_workers_is_not_run(server, run, alice, provider, equip):
    equip("assistant", "echo")
    add_step(run, "model", state="done", ended_at=timezone.now())
    step = add_step(run, name="echo", call_id="1", arguments='{"text": "Hi"}', state=AWAITING)
    successor = shut_down(run)

    decide(alice.user, run.pk, step.pk, Step.Decision.DENIED)
    Run.objects.filter(pk=successor.pk).update(stop_if_abandoned=False)

    call = provider.next_call()
    assert "denied" in call.results[0]
    call.say("Very well").finish()
    assert alice.api.ended(successor.pk)["state"] == "done"


def test_go_on_counts_while_a_shutdown_is_stopping_the_run(run, user):
    check_ins.ask(run, asked := check_ins.CheckIn(None, tool="echo"))
    request_stop([run.pk], SHUTDOWN)

    check_ins.answer(user, run.pk, str(asked.id), check_ins.CheckInOutcome.WENT_ON)

    assert [each.outcome for each in check_ins.all_in(shut_down(run))] == ["went_on"]


def test_a_page_that_was_last_seen_before_a_worker_opened_may_have_kept_a_stop(run):
    before = timezone.now()
    shut_down(run)
    [due] = due_runs()
    seen = due._replace(watched_at=timezone.now())

    assert not seen.awaits_page(opened_at=before)
    assert seen.awaits_page(opened_at=timezone.now())


def test_a_closing_worker_leaves_a_resumable_queue_to_another(run, user):
    queue = {"when_busy": "queue", "stop_if_abandoned": True, "resumable": True}
    held = Send(user, run.conversation_id, "Next", **queue).accept(WORKER)

    settle(run.pk, WORKER, [], None, may_release=lambda: True, is_closing=True)

    assert (fresh(held).state, fresh(held).worker, claimed(held)) == ("queued", NOBODY, held)


@pytest.mark.parametrize("rival", ["approve", "skip", "wrap up", "note", "stop", "cap"])
def test_a_run_does_not_park_past_what_it_has_just_been_told(run, user, rival, monkeypatch):
    step, heeded = add_step(run, state=AWAITING), fresh(run).version
    {
        "approve": lambda: decide(user, run.pk, step.pk, APPROVED),
        "skip": lambda: skips.skip(user, run.pk, step.pk),
        "wrap up": lambda: skips.wrap_up(user, run.pk),
        "note": lambda: parking.tell_owner(run),
        "stop": lambda: request_stop([run.pk], StopRequest(by=user)),
        "cap": lambda: monkeypatch.setattr(parking, "MAX_PARKED", 0),
    }[rival]()

    assert not parking.park(run, [], heeded, timezone.now())
    assert fresh(run).worker == WORKER


def test_the_shutdown_of_its_last_worker_leaves_a_parked_run_alone(run):
    add_step(run, state=AWAITING)
    assert park(run)

    assert request_stop([run.pk], SHUTDOWN) == []
    close_out(run.pk, NOBODY)

    assert (lose(run).is_parked, claim([run.pk], WORKER)) == (True, [])


def test_a_restored_backup_keeps_no_approval(run):
    Run.objects.update(is_resumable=False)
    add_step(run, state=AWAITING)
    assert park(run)

    resume_nothing()
    close_out(run.pk, fresh(run).worker)

    assert Run.objects.get().error_code == "worker_lost"


def test_an_earlier_release_finds_a_lease_for_runs_with_no_worker(run, cleanup):
    cleanup.callback(workers.give_up_lease, worker := uuid4())
    workers.renew_lease(worker)

    assert Worker.objects.filter(pk=NOBODY, lease_until__gt=timezone.now()).exists()
    assert not workers.with_lease().filter(pk=NOBODY).exists()
