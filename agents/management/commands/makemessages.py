from django.core.management.commands import makemessages

# The calls that take English for a person, and which of their arguments it is, counting from 1.
KEYWORDS = {
    **dict.fromkeys(["Wording", "BadFile", "unreadable", "not_found"], 1),
    **dict.fromkeys(["Problem", "RunFailure", "ProviderFailure", "HubRefused"], 2),
    **dict.fromkeys(["ImportBudget", "as_uuid", "check_text", "parents_first"], 2),
    **dict.fromkeys(["Refusal", "Finding", "at_most"], 3),
}


class Command(makemessages.Command):
    """Also extracts the templates of errors and notes, which pages translate."""

    xgettext_options = [
        *makemessages.Command.xgettext_options,
        *(f"--keyword={name}:{place}" for name, place in KEYWORDS.items()),
    ]
    msgmerge_options = [*makemessages.Command.msgmerge_options, "--no-fuzzy-matching"]
