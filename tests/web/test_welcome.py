import html
import re

from django.contrib.auth.models import Group

from agents.models import Document, McpServer, OpenTool, Provider, SearchService


def welcome(person, agent="assistant"):
    """Returns what the empty chat says that the agent can do, and its starters."""
    page = person.site.get(f"/agents/{agent}").text.partition('class="welcome"')[2]
    shown = html.unescape(page.partition('id="closed"')[0])
    return re.findall("<li>(.*?)</li>", shown), re.findall('type="button" value="(.*?)"', shown)


def test_it_claims_only_what_the_agent_can_do_for_this_person(alice, provider, equip):
    equip("writer")
    equip("counsel").groups.add(Group.objects.create(name="Legal"))
    tools = ["web_search", "search_knowledge", "read_file", "list_files", "wait", "pay", "gone"]
    equip("assistant", *tools, "mcp:git:git_log", "mcp:gone", delegates=["writer", "counsel"])
    assert welcome(alice)[0] == ["Reads files", "Pay", "Asks Writer"]

    SearchService.objects.create(kind="searxng", base_url="http://127.0.0.1:9")
    McpServer.objects.create(id="git", command="false")
    Document.objects.create(agent_id="assistant", file="a", state="ready", passage_count=1)
    abilities, starters = welcome(alice)

    assert abilities[:2] == ["Searches the web", "Searches 1 document"]
    assert "Works with Git" in abilities
    assert starters[1:3] == ["Look this up in your documents:", "Sum up the file that I attach."]
    Provider.objects.update(can_call_tools=False)
    assert welcome(alice)[0] == []


def test_only_the_starters_of_a_new_install_are_translated(alice, provider, equip):
    equip("assistant", starters=["Help me think through a decision.", "Settings"])
    alice.site.headers["Accept-Language"] = "zh-Hans"

    assert [each.isascii() for each in welcome(alice)[1]] == [False, True]


def test_an_agents_own_starters_take_the_place_of_others(alice, provider, equip):
    assert len(welcome(alice)[1]) == 4
    team = [equip(f"helper{number}").pk for number in range(4)]
    equip("assistant", "fetch_url", "edit_file", delegates=team, starters=["Plan <b>today</b>"])

    abilities, starters = welcome(alice)

    assert abilities == ["Reads web pages", "Writes files", "Asks 4 other agents"]
    assert starters == ["Plan <b>today</b>"]
    assert "<b>today" not in alice.site.get("/").text


def test_a_members_agent_claims_no_tool_that_staff_have_withdrawn(alice, provider, equip):
    listed = [
        {"name": name, "title": title, "description": "", "read_only": True}
        for name, title in [("git_log", "Show the log"), ("git_diff", ""), ("git_add", "")]
    ]
    McpServer.objects.create(id="git", command="false", listed_tools=listed)
    OpenTool.objects.create(name="mcp:git")
    equip("mine", "run_code", "pay", "mcp:git:git_log", "mcp:git:git_diff", owner=alice.user)

    assert welcome(alice, "mine")[0] == ["Git: show the log", "Git: diff"]
