"""The frame of the settings, the General page, and the pages of saved prompts."""

import re

from agents.models import Provider, SavedPrompt
from agents.models.profile import profile_of


def entries(person, path, mark=""):
    nav = re.search(r'<nav id="settings-nav".*?</nav>', person.site.get(path).text, re.DOTALL)[0]
    return re.findall(rf'<a href="[^"]*"{mark}[^>]*>(.*?)</a>', nav)


def test_each_person_is_offered_the_pages_that_they_may_open(alice, sam, root):
    members, staffs, admins = (set(entries(each, "/settings")) for each in (alice, sam, root))

    assert {"General", "Saved prompts", "API tokens", "Password", "Usage"} <= members
    assert {"Agents", "Model", "Console", "Admin"} <= staffs - members
    assert "People" in admins - staffs


def test_the_entry_that_a_page_belongs_to_is_marked(root, provider):
    expected = {
        "/settings": ["General"],
        "/settings/prompts/new": ["Saved prompts"],
        "/manage/agents": ["Agents"],
        f"/manage/providers/{Provider.objects.get().pk}/models": ["Model"],
        "/manage/allowances": ["Usage"],
        "/people/groups": ["People"],
    }

    assert {path: entries(root, path, " aria-current") for path in expected} == expected


def test_general_saves_what_fits_and_gives_back_what_does_not(alice):
    fits = "<b>\r\n" * 1249 + "Last"
    fields = {"instructions": fits, "enter_while_live": "queue", "time_zone": "Asia/Tokyo"}

    assert alice.site.submit("/settings", **fields).status_code == 302
    refused = alice.site.submit("/settings", **fields | {"instructions": f"{fits}!"}).text

    assert "at most 5000 characters" in refused
    assert "&lt;b&gt;\r\nLast!</textarea>" in refused
    assert alice.api.ok("GET", "/api/me") == {
        "instructions": fits.replace("\r", ""),
        "enterWhileLive": "queue",
        "timeZone": "Asia/Tokyo",
        "fixesTimeZone": True,
    }
    assert "data-time-zone" not in alice.site.get("/").text

    alice.site.submit("/settings", **fields | {"time_zone": ""})
    assert not profile_of(alice.user).fixes_time_zone
    assert 'data-time-zone="Asia/Tokyo"' in alice.site.get("/").text


def test_a_form_that_is_posted_twice_makes_or_deletes_a_prompt_once(alice):
    site = alice.site
    token = {"csrfmiddlewaretoken": site.cookies["csrftoken"]}

    def twice(path, **fields):
        return [site.post(path, data=token | fields).status_code for _ in range(2)]

    assert twice("/settings/prompts/new", name="<i>", text="<b>") == [302, 302]
    rows = site.get("/settings/prompts").text
    assert ("&lt;i&gt;" in rows, "<b>" in rows) == (True, False)
    assert twice(f"/settings/prompts/{SavedPrompt.objects.get().pk}/delete") == [302, 302]
    listed = site.get("/settings/prompts").text
    assert (listed.count("has been deleted"), "no saved prompts yet" in listed) == (1, True)


def test_a_refused_prompt_keeps_what_was_typed(alice):
    alice.user.saved_prompts.create(name="Taken", text="A")
    prompt = alice.user.saved_prompts.create(name="Mine", text="B")
    path, fields = f"/settings/prompts/{prompt.pk}", {"name": "taken", "text": "My draft"}

    for each in ("/settings/prompts/new", path):
        refused = alice.site.submit(each, **fields).text
        assert "You already have a prompt named taken." in refused
        assert "My draft</textarea>" in refused
    assert alice.site.submit(path, name="Ours", text="C").status_code == 302
    assert SavedPrompt.objects.filter(pk=prompt.pk, name="Ours", text="C").delete()[0] == 1

    gone = alice.site.post(path, data=fields).text
    assert 'action="/settings/prompts/new"' in gone
    assert "My draft</textarea>" in gone
