"""A spreadsheet is analysed by real code, and a change that goes wrong is stopped and undone."""

from io import BytesIO

import pytest
from openpyxl import load_workbook
from playwright.sync_api import expect

from agents.models import Conversation
from tests.browser.test_files import downloaded, press
from tests.support.provider import task
from tests.support.workbooks import workbook
from tests.support.workspace import workspace_of

pytestmark = pytest.mark.browser

SALES = [["region", "year", "sales"], *(["北", y, y * 2] for y in (1, 1, 2)), ["South", 2, 7]]
ANALYSE = """
import pandas
trend = pandas.read_excel("sales.xlsx").pivot_table("sales", "year", "region", "sum")
trend.to_excel("trend.xlsx")
trend.plot().figure.savefig("trend.png")
"""
SPOIL = "rm sales.xlsx; echo spoilt > trend.xlsx"
GO_ON = "echo half > trend.png; echo Rewriting $((6 * 7)) rows; sleep 3600"


def code(language, code):
    return "run_code", {"language": language, "code": code}


def test_a_trend_is_charted_and_a_bad_change_taken_back(
    sandbox_server, tab, alice, provider, equip
):
    equip("assistant", delegates=[equip("analyst", "run_code")])
    page, panel = tab.page, tab.page.get_by_role("dialog", name="Files")
    sales = {"name": "sales.xlsx", "mimeType": "", "buffer": workbook(Sales=SALES)}
    page.locator("#picker").set_input_files(sales)
    expect(tab.announcer).to_have_text("sales.xlsx is attached.")
    tab.send("What is the trend by region?")
    provider.next_call().use(task("analyst", "Chart it"))
    provider.next_call().use(code("python", ANALYSE))
    reporting, analyst = provider.next_call(), page.locator(".step").first
    expect(page.locator(".thumbnails img")).not_to_have_js_property("naturalWidth", 0)
    expect(analyst).to_have_js_property("open", True)
    reporting.say("Charted").finish()
    provider.next_call().say("It is flat. See [the workbook](sandbox:/trend.xlsx).").finish()
    expect(analyst).to_have_js_property("open", False)

    expect(page.locator(".thumbnails")).to_have_count(0)
    expect(page.get_by_alt_text("trend.png")).not_to_have_js_property("naturalWidth", 0)
    page.get_by_role("link", name="the workbook").click()
    name, data = downloaded(page, panel.get_by_role("link", name="Download"))
    rows = [("year", "South", "北"), (1, None, 4), (2, 7, 4)]
    assert (name, list(load_workbook(BytesIO(data)).active.values)) == ("trend.xlsx", rows)
    press(panel, "Back")
    names = panel.locator(".file-name")
    expect(names).to_have_text(["sales.xlsx", "trend.png", "trend.xlsx"])
    chat = Conversation.objects.get().pk
    as_it_was = workspace_of(alice.api, chat)

    tab.send("Now in thousands")
    provider.next_call().use(task("analyst", "Divide it"))
    provider.next_call().use(code("shell", SPOIL))
    provider.next_call().use(code("shell", GO_ON))
    expect(page.get_by_text("Rewriting 42 rows")).to_be_visible()
    expect(names).to_have_text(["trend.png", "trend.xlsx"])
    tab.button.click()

    receipt = page.locator(".receipt")
    expect(receipt.locator("> p")).to_have_text(
        ["Stopped Analyst and running code. No file was left half-written."]
    )
    expect(receipt.locator(".file-name")).to_have_text(["sales.xlsx", "trend.xlsx"])
    expect(receipt).not_to_contain_text("cannot take back")
    press(receipt, "Undo")
    expect(names).to_have_text(["sales.xlsx", "trend.png", "trend.xlsx"])
    assert workspace_of(alice.api, chat) == as_it_was
    press(panel, "sales.xlsx")
    expect(panel.get_by_role("row").last).to_have_text("5South27")
