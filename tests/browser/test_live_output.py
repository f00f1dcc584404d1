import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

IS_AT_END = "(box) => box.scrollHeight > box.clientHeight && box.scrollTop === 0"


def shows(output, text):
    """To the letter, since to_have_text takes any white space for any other."""
    expect(output).to_be_visible()
    expect(output).to_have_js_property("textContent", text)


def test_output_is_followed_through_a_reload_and_stays_after_a_stop(tab, provider, recital):
    with recital(tab.answering(provider)) as tool:
        tool.sendall(b"Soon over")
        shows(tab.page.locator(".output"), "Soon over")
    tool, output = recital(provider.next_call()), tab.page.locator(".output").nth(1)
    expect(tab.page.locator(".output").first).to_be_hidden()

    tool.sendall(b"\n\x1b[32m<b>Loading</b>\x1b[0m\n 10%")
    shows(output, "\n<b>Loading</b>\n 10%")
    tool.sendall(b"\r 20%")
    shows(output, "\n<b>Loading</b>\n 20%")
    tab.page.reload()
    tool.sendall(b"\r100%\n" + b"Row\n" * 50)
    whole = "\n<b>Loading</b>\n100%\n" + "Row\n" * 50
    shows(output, whole)
    assert output.evaluate(IS_AT_END)

    tab.page.keyboard.press("Escape")

    tab.expect_interrupted()
    shows(output, whole)
    tab.page.reload()
    shows(output, whole)


def test_code_is_approved_and_watched_as_code(tab, provider, equip, sandbox_server):
    equip("assistant", "run_code", "write_file", approvals=["run_code"])
    code = "echo '<b>'; # ```\nsleep 600\n"
    write = ("write_file", {"path": "report.md", "text": "Sales"})
    tab.answering(provider).use(write, ("run_code", {"language": "shell", "code": code}))
    approval, step = tab.page.locator(".approval"), tab.page.locator(".step").last
    expect(tab.page.locator(".step-name")).to_have_text(["Wrote report.md", "Run code"])
    expect(approval).to_contain_text("Assistant asks to run code")
    shows(approval.locator("code"), code)

    approval.get_by_role("button", name="Approve").click()

    shows(step.locator(".output"), "<b>\n")
    tab.button.click()
    expect(step).to_have_attribute("data-state", "stopped")
    shows(step.locator("code"), code)
    expect(step.locator(".hljs-string")).to_have_text("'<b>'")
