import pytest
from playwright.sync_api import expect

from agents.models import Conversation, Message
from tests.browser.test_controls import press
from tests.chats.test_search import edit, turn
from tests.support.long_chats import store_chat

pytestmark = pytest.mark.browser


def open_result(tab, query, title):
    tab.page.get_by_role("link", name="Search chats").click()
    tab.page.get_by_role("searchbox").fill(query)
    press(tab, "Search")
    tab.page.get_by_role("main").get_by_role("link", name=title).click()


def test_a_result_far_up_a_long_chat_opens_there_highlighted(tab, alice, provider):
    chat = store_chat(alice.user, turns=90)
    answer = "Before.\n\n" * 40 + "The **budgets**, no fussbudgets: 在上海讨论预算\n\n- `budget_2`"
    Message.objects.filter(parent__text="What next, 5?").update(text=answer)
    marks, questions = tab.turns.locator("mark"), tab.page.locator("#turns [data-wording]")

    open_result(tab, "budg 上海预算", chat.title)

    for again in (tab.page.reload, lambda: (tab.page.go_back(), tab.page.go_forward()), bool):
        expect(marks).to_have_text(["budgets", "上海", "预算", "budget"])
        expect(marks.first).to_be_in_viewport()
        expect(tab.page.locator(".turn:has(mark)")).to_be_focused()
        again()
    press(tab, "Show later messages")
    expect(questions).to_have_count(75)
    tab.page.get_by_role("button", name="Show later messages").dblclick()
    press(tab, "Show earlier messages")
    expect(questions).to_have_text([f"What next, {number}?" for number in range(90)])
    tab.answering(provider)
    expect(tab.answer).to_be_in_viewport()
    expect(tab.page).to_have_url(f"/chats/{chat.pk}")


def test_another_version_opens_aside_until_one_carries_on_with_it(tab, alice, assistant, provider):
    chat = Conversation.objects.create(owner=alice.user, agent=assistant, title="Fruit")
    edit(turn(chat, "pears"), "Something else", "plums")
    run = alice.api.say(chat.pk)
    call = provider.next_call()

    open_result(tab, "pear", "Fruit")

    expect(tab.turns.locator(".question mark")).to_have_text("pears")
    expect(tab.answer.locator("mark")).to_have_text("pears")
    press(tab, "Carry on with this version")
    expect(tab.notice).to_contain_text("An answer is still being written")
    with tab.page.expect_response("**/changes?*"):
        call.say("Damsons").finish()
    assert alice.api.ended(run)["state"] == "done"
    expect(tab.page.locator(".prose")).to_have_text(["pears"])
    tab.page.get_by_role("button", name="Carry on with this version").dblclick()
    expect(tab.draft).to_be_focused()
    expect(tab.turns.locator(".question mark")).to_have_text("pears")
    asked = tab.answering(provider).messages
    assert [text for _, text in asked] == ["Ask for pears", "pears", "Tell a story"]
