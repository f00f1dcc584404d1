"""Each control on the pages for agents, providers, the model and allowances."""

import pytest
from django.contrib.auth.models import Group
from playwright.sync_api import expect

from agents.local import catalog
from agents.models import Agent, Allowance, Document, Provider
from tests.support.gauged import gauged

pytestmark = pytest.mark.browser


@pytest.fixture
def page(open_tab, server, sam):
    return open_tab(server.url, "sam").page


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def follow(page, name):
    with page.expect_navigation():
        page.get_by_role("main").get_by_role("link", name=name, exact=True).first.click()


def test_an_agent_is_made_changed_retired_and_brought_back(page):
    team = Group.objects.create(name="Team")
    page.goto("/manage/agents")
    follow(page, "New agent")
    page.get_by_label("Name", exact=True).fill("Poet")
    page.get_by_label("Id", exact=True).fill("poet")
    page.locator("[name='tool:wait'][value=ask]").check()
    page.get_by_text("More settings").click()
    page.get_by_role("group", name="Delegates").get_by_label("Assistant").check()
    page.get_by_label("Team").check()
    button(page, "Save").dblclick()
    expect(page.get_by_text("Poet has been saved.")).to_be_visible()
    poet = Agent.objects.get(pk="poet")
    assert (poet.tools, poet.approvals) == (["wait"], ["wait"])
    assert (poet.delegates.get().pk, poet.groups.get()) == ("assistant", team)

    button(page, "Retire this agent").click()
    expect(page.get_by_role("region", name="Retired")).to_contain_text("Poet")
    expect(page.locator("#agent-list")).not_to_contain_text("Poet")
    follow(page, "Open Poet")
    button(page, "Bring back").click()
    expect(page.get_by_text("Poet is back.")).to_be_visible()
    expect(page.locator("#agent-list")).to_contain_text("Poet")


def test_a_document_is_indexed_again_once_there_is_an_embedding_model(page, provider):
    page.goto("/manage/agents/assistant")
    notes = {"name": "notes.md", "mimeType": "", "buffer": b"# Notes"}
    page.get_by_label("Add files").set_input_files(notes)
    expect(page.get_by_text("1 passage.")).to_be_visible()
    Provider.objects.update(embedding_model="meaning")
    provider.answer_with(lambda call: call.reply(200, {"data": [{"index": 0, "embedding": [1]}]}))
    page.reload()

    button(page, "Index again").click()

    expect(page.get_by_text("found by words and meaning")).to_be_visible()
    assert Document.objects.get().embedding_model == "meaning"


def test_the_checks_try_what_is_on_screen_and_store_only_what_is_saved(page, provider, witness):
    for server in (provider, witness):
        server.answer_with(gauged("/slots"))
    page.goto(f"/manage/providers/{Provider.objects.get().pk}")
    page.get_by_label("Address").fill(witness.url)
    page.get_by_label("Model", exact=True).fill("other")
    button(page, "Test connection").click()
    expect(page.get_by_text("Enter the key again for the new address")).to_be_visible()
    assert witness.connections == []

    page.get_by_label("Remove the stored key").check()
    button(page, "Test connection").click()
    expect(page.get_by_text("other answered in")).to_be_visible()
    expect(page.get_by_text("not saved yet")).to_be_visible()
    assert "sk-very-secret" not in str([dict(call.headers) for call in witness.connections])

    page.goto(page.url)
    expect(page.get_by_label("Address")).to_have_value(provider.url)
    button(page, "Stop check").click()
    expect(page.get_by_text("Freed within")).to_have_count(2)
    assert len(Provider.objects.get().findings) == 2


def test_a_provider_is_tried_added_once_and_made_default_by_removing_the_first(
    page, provider, witness
):
    witness.answer_with(lambda call: call.say("Hi"))
    page.goto("/manage/new-provider")
    page.get_by_label("Name", exact=True).fill("Spare")
    page.get_by_label("Address").fill(witness.url)
    button(page, "Test connection").click()
    expect(page.get_by_text("scripted answered in")).to_be_visible()
    assert Provider.objects.count() == 1
    button(page, "Save").dblclick()
    expect(page.get_by_text("Spare has been saved.")).to_be_visible()

    follow(page, "Model")
    follow(page, "Open Scripted")
    follow(page, "Remove…")
    expect(page.get_by_text("Agents that use it as the default: Assistant.")).to_be_visible()
    page.get_by_label("New default").select_option("Spare")
    button(page, "Remove provider").click()

    expect(page.get_by_text("Scripted has been removed.")).to_be_visible()
    assert Provider.objects.values_list("name", "is_default").get() == ("Spare", True)


def test_each_source_on_the_model_page_is_saved_and_a_failed_download_is_tried_again(
    open_tab, start_server, sam, scripted, hub, fake_llama, tmp_path
):
    page = open_tab(start_server(HF_ENDPOINT=hub.url).url, "sam").page
    page.goto("/model")
    page.get_by_label("An address and key").check()
    page.get_by_label("Address", exact=True).fill(scripted.url)
    page.get_by_label("API key").fill("sk-typed")
    button(page, "Save").click()
    expect(page.get_by_text("The model has been saved.")).to_be_visible()
    assert Provider.objects.default().api_key == "sk-typed"

    (tmp_path / "mine.gguf").write_bytes(b"GGUF")
    page.get_by_label("A GGUF file").check()
    page.get_by_label("Path on the server").fill(str(tmp_path / "mine.gguf"))
    button(page, "Save").click()
    expect(page.get_by_text("mine is ready.")).to_be_visible()

    page.get_by_label("A small model on this machine").check()
    button(page, "Save").click()
    expect(button(page, "Try again")).to_be_visible()
    hub.files[catalog.PREFERRED.gguf_file] = b"GGUF"
    button(page, "Try again").click()
    expect(page.get_by_text(f"{catalog.PREFERRED.name} is ready.")).to_be_visible()


def test_picking_a_person_shows_their_figures_so_that_save_keeps_them(page, alice, bob):
    Allowance.objects.create(daily_tokens=100)
    Allowance.objects.create(user=alice.user, monthly_tokens=5000, daily_cost="1.5")
    page.goto("/manage/allowances")
    person, daily = page.get_by_label("Person"), page.get_by_label("Tokens a day")

    person.select_option("bob")
    expect(page.get_by_text("no allowance of their own")).to_be_visible()
    expect(daily).to_have_value("100")
    expect(button(page, "Remove")).to_be_hidden()
    person.select_option("alice")
    expect(daily).to_have_value("")
    daily.fill("7")
    button(page, "Save").click()
    expect(page.get_by_text("have been saved")).to_be_visible()
    hers = Allowance.objects.values_list("daily_tokens", "monthly_tokens", "daily_cost")
    assert hers.get(user=alice.user) == (7, 5000, 1.5)

    follow(page, "Edit alice")
    daily.fill("-1")
    button(page, "Remove").click()
    expect(page.get_by_text("has been removed")).to_be_visible()
    assert Allowance.objects.get().daily_tokens == 100


def test_a_long_name_stays_inside_the_top_bar(page):
    Agent.objects.update(name="A very long name " * 4)
    page.set_viewport_size({"width": 320, "height": 640})

    page.goto("/manage/agents/assistant")

    assert page.locator(".topbar").evaluate("bar => bar.scrollHeight <= bar.offsetHeight")
