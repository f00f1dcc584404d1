"""What a chat says of a missing sign-in, and how its page finds which servers to offer."""

from collections.abc import Iterable, Iterator

from agents.wording import Wording


def not_connected(server: str) -> Wording:
    return Wording("The tools of {name} need a sign-in, so they were not used.", name=server)


def needs_permission(server: str) -> Wording:
    return Wording(
        "{name} asks for more permissions. Connect it again under Settings, Connections.",
        name=server,
    )


_TEMPLATES = {not_connected("").template, needs_permission("").template}


def servers_to_connect(notes: Iterable[object]) -> list[str]:
    """Only the app's own wordings count, so no server's or model's text can become a link."""
    return list(dict.fromkeys(_servers_in(notes)))


def _servers_in(notes: Iterable[object]) -> Iterator[str]:
    for note in notes:
        if isinstance(note, Wording) and note.values and note.template in _TEMPLATES:
            yield note.values["name"]
        elif isinstance(note, Wording):
            yield from _servers_in(note.values.values())
