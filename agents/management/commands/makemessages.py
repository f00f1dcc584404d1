from django.core.management.commands import makemessages


class Command(makemessages.Command):
    """Also extracts the fixed messages of refusals and failures, which pages translate."""

    xgettext_options = [
        *makemessages.Command.xgettext_options,
        *("--keyword=Refusal:3", "--keyword=RunFailure:2", "--keyword=ProviderFailure:2"),
    ]
    msgmerge_options = [*makemessages.Command.msgmerge_options, "--no-fuzzy-matching"]
