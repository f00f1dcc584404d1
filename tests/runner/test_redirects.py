"""A redirect, with a Stop at a chosen moment."""

from agents import db
from agents.loop import redirecting
from agents.models import Step, Stop
from agents.runs import notes
from tests.runner.conftest import ended, hang_up_of, next_call
from tests.support.provider import task


async def test_a_stop_while_a_redirect_cuts_an_agent_off_lets_nothing_go_on(
    runner, send, provider, equip, monkeypatch
):
    def cut_and_stop(execution, call, scope, cut=redirecting._cut):
        cut(execution, call, scope)
        execution.request_stop(Stop.Reason.USER)

    monkeypatch.setattr(redirecting, "_cut", cut_and_stop)
    await db.write(equip, "writer")
    await db.write(equip, delegates=["writer"])
    run = await runner.submit(send)
    (await next_call(provider)).use(task("writer", "Write"))
    nested = await next_call(provider)
    call = await db.read(Step.objects.get, name="delegate")

    await db.write(notes.redirect, send.user, run.pk, call.pk, "In French", None)

    await hang_up_of(nested)
    run = await ended(runner, run)
    assert (run.state, len(provider.calls)) == ("stopped", 2)
    assert [step.state for step in run.all_steps] == ["done", "stopped", "stopped"]
    assert [note["text"] for note in run.unread_notes] == ["In French"]
