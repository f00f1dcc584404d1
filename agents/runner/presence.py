from collections import Counter


class Presence:
    """Who has a page open on this process, going by their status sockets."""

    def __init__(self) -> None:
        self._pages: Counter[int] = Counter()
        self._left: set[int] = set()

    @property
    def now(self) -> set[int]:
        return set(self._pages)

    def arrive(self, user_id: int) -> None:
        self._pages[user_id] += 1

    def leave(self, user_id: int) -> None:
        self._pages -= Counter([user_id])
        self._left.add(user_id)

    def take_recent(self) -> set[int]:
        """Returns everyone who had a page open at any moment since the last call."""
        recent, self._left = {*self._pages, *self._left}, set()
        return recent
