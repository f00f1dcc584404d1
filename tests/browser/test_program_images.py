"""A person opens a program's chat, and sees the screenshots that it is about."""

import pytest
from playwright.sync_api import expect

from agents.models import Provider
from tests.browser.test_accessibility import AXE, findings_on
from tests.gateway.program import Program, saying, tool, using, with_image
from tests.support.pictures import data_url

pytestmark = pytest.mark.browser


def test_the_images_of_a_question_and_of_a_result_are_shown_and_enlarged(tab, provider, alice):
    Provider.objects.update(preset="openai", wire="chat")  # It takes an image's address.
    program, page = Program(alice.api, provider, tools=[tool("screenshot")]), tab.page
    asked_for = []
    page.on("request", lambda request: asked_for.append(request.url))
    page.context.add_init_script(path=AXE)
    urls = (data_url(300), "https://pictures.test/a.png", "data:image/png;base64,AAAA")
    program.history = [with_image("", url) for url in urls]
    program.step(using(("screenshot", {})))
    page.goto(f"/chats/{program.run.conversation_id}")

    asked = page.locator(".asked")
    expect(asked.get_by_role("img", name="Image 1")).to_have_js_property("naturalWidth", 300)
    expect(asked).to_contain_text("https://pictures.test/a.png")
    expect(asked.locator("[data-problem]")).to_have_attribute("data-path", "Image 3")
    expect(asked.locator(".question")).to_be_hidden()

    program.add_results(with_image("Taken", data_url(200))["content"])
    program.step(saying("It is red."))
    page.locator(".step-row").get_by_role("img", name="Image 1").click()
    expect(page.locator("#enlarged img")).to_have_js_property("naturalWidth", 200)
    page.keyboard.press("Escape")
    assert list(findings_on(page)) == []
    assert not [url for url in asked_for if "pictures.test" in url]
