"""A client's loop as a chat: read, exported, imported, searched and deleted."""

from agents.models import Block, Conversation, Notification, Run
from tests.support.waiting import eventually
from tests.transfer.test_routes import upload, with_numbered_ids


def test_a_loop_reads_as_one_turn_with_an_honest_receipt(program, alice):
    loop = program.step("Looking.")
    program.step()
    chat = Conversation.objects.get()
    alice.api.stop(loop)

    page = alice.site.get(f"/chats/{chat.pk}").text
    assert page.count('class="asked"') == page.count("Run by the program") == 1
    assert page.count("Handed to the program") == 1
    assert "<strong>May still be running:</strong> Shell." in page
    assert "Regenerate" not in page

    alice.api.ok("POST", f"/api/loops/{loop}/lift")
    call = program.ask()
    alice.api.stop(loop)
    call.wait_for_hang_up()
    program.reply()

    page = alice.site.get(f"/chats/{chat.pk}").text
    assert "<strong>Already done:</strong> Shell (2 calls)." in page
    assert "on its own machine cannot be ended from here" in page
    assert "Nothing was changed" not in page
    assert f"/runs/{program.run}/continue" not in page
    messages = alice.api.ok("GET", f"/api/conversations/{chat.pk}")["messages"]
    assert [m["isAutomatic"] for m in messages if m["role"] == "user"] == [False, True, True]
    assert [step["isClients"] for step in alice.api.run(loop)["steps"]] == [False, True]
    assert alice.api.run(program.run)["loopId"] == loop
    assert alice.api.ok("GET", "/api/conversations")["conversations"] == []
    assert not Notification.objects.exists()


def test_a_loop_is_exported_imported_found_and_deleted(program, alice, bob, provider):
    call = {"id": "a", "type": "function", "function": {"name": "shell", "arguments": "{}"}}
    program.messages += [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "a", "content": "Elsewhere"},
        {"role": "assistant", "content": "Mended."},
    ]
    loop = program.tell("Now the docs").step("Looking.")
    program.step("Found a typo.")
    alice.api.stop(loop)
    chat = Conversation.objects.get().pk

    markdown = alice.api.get(f"/api/conversations/{chat}/export?format=markdown").text
    assert markdown.count("## alice") == 1
    assert "Looking.\n\n- The client's tool: shell (done)\n\nFound a typo." in markdown
    eventually(lambda: alice.api.ok("GET", "/api/conversations?q=typo")["conversations"])

    export = alice.api.get("/api/export")
    [copy] = upload(bob.api, export.content)["conversationIds"]
    turns, copied = (
        with_numbered_ids(each)[0]["turns"]
        for each in (export.json(), bob.api.ok("GET", "/api/export"))
    )
    assert [turn["runs"] for turn in copied] == [turn["runs"] for turn in turns]
    assert bob.site.get(f"/chats/{copy}").text.count('class="asked"') == 1
    run = bob.api.say(copy, "What did you find?")
    provider.next_call().say("A typo.").finish()
    assert bob.api.ended(run)["state"] == "done"

    assert alice.api.delete(f"/api/conversations/{chat}").is_success
    eventually(lambda: not Run.objects.filter(conversation=chat).exists())
    assert not Block.objects.exists()
