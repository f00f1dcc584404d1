import pytest
from playwright.sync_api import expect

from agents.models import Agent, Allowance, Provider, ProviderModel

pytestmark = pytest.mark.browser


@pytest.fixture
def page(open_tab, server, sam, provider):
    Provider.objects.update(preset="openai", model="gpt-4o")
    page = open_tab(server.url, "sam", at=f"/manage/providers/{Provider.objects.get().pk}").page
    page.get_by_role("link", name="Offer and price its models").click()
    page.wait_for_load_state()
    return page


def press(page, name, *, twice=False):
    with page.expect_navigation():
        button = page.get_by_role("button", name=name, exact=True)
        button.dblclick() if twice else button.click()


def offered(person):
    return [row.name for row in ProviderModel.objects.offered_to(person.user)]


def test_staff_find_one_of_three_hundred_models_and_offer_it(page, provider, alice):
    provider.models = [f"maker/model-{n:03}" for n in range(299)] + ["gpt-4o"]
    rows = page.locator(".model-rows li")

    press(page, "Refresh the list")
    expect(rows).to_have_count(50)
    expect(rows.first).to_contain_text("2.5 in, 10 out")
    page.get_by_role("link", name="Next").click()
    expect(page.get_by_text("51 to 100 of 300")).to_be_visible()
    page.get_by_label("Search models").fill("MAKER 27")
    page.keyboard.press("Enter")
    expect(rows).to_have_count(13)
    page.wait_for_load_state()

    page.get_by_role("button", name="Offer maker/model-270").dblclick(delay=60)

    expect(page.get_by_text("Offered to everybody")).to_have_count(1)
    page.get_by_role("link", name="Offered", exact=True).click()
    expect(rows).to_have_count(1)
    assert offered(alice) == ["maker/model-270"]
    page.wait_for_load_state()
    page.get_by_role("button", name="Withdraw maker/model-270").click()
    expect(page.get_by_role("button", name="Offer maker/model-270")).to_be_focused()
    page.reload()
    expect(page.get_by_text("No model matches.")).to_be_visible()


def test_a_model_is_added_by_name_for_a_group_and_removed(page, alice, bob):
    alice.user.groups.create(name="Editors")
    page.get_by_label("A model’s name").fill(" team/gpt-5.4 & <b> ")
    press(page, "Add by name")
    expect(page.get_by_text("The server does not list this name.")).to_be_visible()
    page.get_by_label("Editors").check()
    page.get_by_label("Input price", exact=True).fill("1.5")

    press(page, "Save", twice=True)

    expect(page.get_by_text("team/gpt-5.4 & <b> has been saved.")).to_have_count(1)
    assert (offered(alice), offered(bob)) == (["team/gpt-5.4 & <b>"], [])
    page.reload()
    expect(page.get_by_label("Editors")).to_be_checked()
    expect(page.get_by_label("Input price", exact=True)).to_have_value("1.5")
    press(page, "Remove its settings", twice=True)
    expect(page.locator(".model-rows li")).to_have_count(1)
    assert offered(alice) == []


def test_defaults_show_their_source_and_what_was_learned_can_be_forgotten(page):
    learned = {"wire": "chat", "refused_parameters": ["temperature"]}
    ProviderModel.objects.create(provider=Provider.objects.get(), name="gpt-4o", **learned)
    page.get_by_role("link", name="gpt-4o").click()
    page.get_by_label("Output price").fill("12")
    page.get_by_label("Can see images").select_option("No")
    press(page, "Save")

    expect(page.get_by_text("Empty: 10, from the table of prices.")).to_be_visible()
    expect(page.get_by_text("Its requests leave out: temperature.")).to_be_visible()
    press(page, "Forget this", twice=True)

    expect(page.get_by_text("Learned from its refusals")).to_be_hidden()
    kept = ProviderModel.objects.values_list("output_price", "can_see_images", *learned)
    assert kept.get() == (12, False, "", [])


def test_the_warning_on_a_cost_limit_leads_to_the_price(page):
    page.goto("/manage/agents/assistant")
    page.get_by_label("Model", exact=True).fill("homemade")
    page.get_by_text("More settings").click()
    page.get_by_label("Reasoning effort").select_option("High")
    page.get_by_label("Most cost").fill("2")
    press(page, "Save")
    expect(page.get_by_text("homemade has no price")).to_be_visible()
    Allowance.objects.create(daily_cost=1)

    page.get_by_role("link", name="Set its price").click()
    expect(page.get_by_label("Members may pick it")).not_to_be_checked()
    page.get_by_label("Input price", exact=True).fill("1")
    press(page, "Save")
    expect(page.get_by_text("homemade has no output price")).to_be_visible()
    page.get_by_label("Output price").fill("2")
    press(page, "Save")

    page.goto("/manage/agents/assistant")
    expect(page.get_by_text("no cost limit counts it")).to_have_count(0)
    assert Agent.objects.get().effort == "high"


def test_the_local_model_is_offered_from_its_providers_page(page, alice):
    local = Provider.objects.create(name="This machine", kind="local", model="Qwen3-4B")
    page.goto(f"/manage/providers/{local.pk}")
    page.get_by_role("link", name="Offer its model to members").click()
    expect(page.get_by_role("heading", name="Qwen3-4B")).to_be_visible()
    expect(page.get_by_text("Prices, for a million tokens")).to_have_count(0)
    page.get_by_label("Members may pick it").check()

    press(page, "Save", twice=True)

    assert offered(alice) == ["local"]
    page.goto("/")
    page.get_by_role("button", name="Model:").click()
    expect(page.get_by_role("option", name="Qwen3-4B")).to_be_visible()
