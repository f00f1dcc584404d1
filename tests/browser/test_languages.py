import pytest
from playwright.sync_api import expect

from agents.models import Allowance, Provider
from tests.support.client import PASSWORD

pytestmark = pytest.mark.browser


def test_a_chat_in_chinese_and_the_switch_back(open_tab, server, alice, provider, equip):
    equip("assistant", "wait")
    tab = open_tab(server.url, locale="zh-CN")
    page, draft = tab.page, tab.page.get_by_role("textbox", name="消息")
    expect(page.locator("html")).to_have_attribute("lang", "zh-hans")
    page.get_by_label("用户名").fill("alice")
    page.get_by_label("密码").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(draft).to_be_focused()
    page.wait_for_load_state()
    draft.fill("讲个故事")
    draft.press("Enter")

    call = provider.next_call()
    expect(tab.button).to_have_text("停止")  # By a script.
    expect(tab.agent).to_contain_text("回答中")  # Over the socket.
    expect(tab.announcer).to_have_text("正在回答。按 Esc 键停止。")
    call.say("```\n从前\n```\n")
    expect(page.locator(".copy-code")).to_have_text("复制")  # In the stream.
    call.use(("wait", {"seconds": 3600}))
    expect(page.locator(".step-state")).to_have_text("运行中")
    page.keyboard.press("Escape")
    expect(tab.turns).to_contain_text("已中断。")

    Allowance.objects.create(daily_tokens=1)
    page.get_by_role("button", name="继续").click()
    expect(tab.notice).to_have_text("你已用完每日 1 token 的配额，将于 UTC 午夜重置。")

    chat = page.url
    page.goto("/settings")
    page.get_by_role("button", name="English").click()
    expect(page.locator("html")).to_have_attribute("lang", "en")
    page.goto(chat)
    expect(tab.turns).to_contain_text("Interrupted.")


def test_a_providers_errors_read_in_chinese_live_and_reloaded(open_tab, server, alice, provider):
    Provider.objects.update(max_retries=1)
    tab = open_tab(server.url, locale="zh-CN")
    page = tab.page
    page.get_by_label("用户名").fill("alice")
    page.get_by_label("密码").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.get_by_role("textbox", name="消息")).to_be_focused()
    page.wait_for_load_state()
    page.keyboard.type("你好\n")

    provider.next_call().reply(429, {"error": {"message": "Slow down"}}, Retry_After=2)
    expect(page.locator(".retrying")).to_contain_text("超过速率上限。 对方的说明：Slow down")
    provider.next_call().reply(404, {"error": {"message": "Unknown model"}})

    failure = "服务器不认识该模型。 对方的说明：Unknown model"
    expect(tab.turns).to_contain_text(failure)
    page.reload()
    expect(tab.turns).to_contain_text(failure)
