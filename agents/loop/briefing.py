"""What an agent is told of who is asking, of their personal instructions, and of the day.

It follows the instructions, so a change costs the provider's cache of the whole chat. It therefore
has no time of day, and is the same for all of a person's runs from midnight to midnight.
"""

import json

from agents.models import Run
from agents.models.profile import profile_of, zone_called

PERSONAL = (
    "The user has these personal instructions for all of their chats. Follow them where they "
    "apply, unless they conflict with the instructions above.\n"
    "<personal_instructions>\n{instructions}\n</personal_instructions>\n\n"
)


def briefing_for(run: Run) -> str:
    if run.is_from_client:  # A client of /v1 writes its own prompt, for people of its own.
        return ""
    profile = profile_of(run.user)
    zone = zone_called(profile.time_zone)
    day = run.created_at.astimezone(zone)
    name = " ".join(run.user.get_full_name().split()) or run.user.username
    quoted = json.dumps(name, ensure_ascii=False)  # So that no name reads as an instruction.
    # They come before the date, so that they are still cached on the next day.
    instructions = profile.instructions.strip()
    personal = PERSONAL.format(instructions=instructions) if instructions else ""
    return f"{personal}Today is {day:%A, %Y-%m-%d} ({zone.key}). The user's name is {quoted}."
