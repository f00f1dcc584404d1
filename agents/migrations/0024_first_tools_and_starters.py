from typing import Any

from django.conf import settings
from django.db import migrations

# None of these reaches beyond the chat, the agent's documents or the team's own search service.
OPEN_AT_FIRST = (
    *("web_search", "search_knowledge", "wait"),
    *("list_files", "read_file", "write_file", "edit_file"),
)
FIRST_STARTERS = {
    "assistant": [
        "Help me write a short, friendly email.",
        "Explain something to me in plain words.",
        "Help me think through a decision.",
        "Help me plan my week. Ask me what you need to know.",
    ],
    "coordinator": [
        "Research a subject, and write me a one-page briefing with sources.",
        "Compare three products for our team, and recommend one.",
        "Turn the spreadsheet that I attach into a short report with a chart.",
    ],
    "researcher": [
        "Find the latest news on this subject:",
        "Check whether this claim is true, and show your sources:",
        "Sum up the web page at this address:",
    ],
    "writer": [
        "Turn these notes into a clear summary:",
        "Make this text shorter and plainer:",
        "Draft an announcement to the team from these points:",
    ],
    "analyst": [
        "Tell me what stands out in the spreadsheet that I attach.",
        "Chart the figures in the file that I attach, month by month.",
        "Find duplicates and gaps in the data that I attach, and give me a clean copy.",
    ],
}


def furnish(apps: Any, schema_editor: Any) -> None:
    """Only on a new install. On one that is in use, what members get is for staff to say."""
    alias = schema_editor.connection.alias
    if apps.get_model(settings.AUTH_USER_MODEL).objects.using(alias).exists():
        return
    for name in OPEN_AT_FIRST:
        apps.get_model("agents", "OpenTool").objects.using(alias).get_or_create(name=name)
    agents = apps.get_model("agents", "Agent").objects.using(alias)
    for pk, starters in FIRST_STARTERS.items():
        agents.filter(pk=pk).update(starters=starters)


class Migration(migrations.Migration):
    dependencies = [("agents", "0023_own_things")]

    operations = [migrations.RunPython(furnish, migrations.RunPython.noop)]
