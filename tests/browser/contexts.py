"""Lends a browser context to one test after another, for the sake of its cache of static files."""

from contextlib import contextmanager
from functools import partial

import pytest

# The animations of a live answer would take a fifth of a core.
DEFAULTS = {"reduced_motion": "reduce"}
# A context that a test has changed in any other way is not lent again.
HARMLESS = {"new_page", "expect_page", "cookies", "add_cookies", "clear_cookies"}


class Contexts:
    def __init__(self, browser, prepare):
        self._browser, self._prepare = browser, prepare
        self._spare = []

    @contextmanager
    def page_at(self, url, listeners, **options):
        """Gives a blank page in a context that has no other page, no cookie and nothing stored."""
        context = self._take(url, options)
        for event, listener in listeners:
            context.on(event, listener)
        page = context.new_page()
        _forget(page, url)
        with pytest.MonkeyPatch.context() as patch:
            changes = _watch(context, patch)
            yield page
        if options or changes:
            context.close()
            return
        for each in context.pages:
            each.close()
        for event, listener in listeners:
            context.remove_listener(event, listener)
        self._spare.append((url, context))

    def _take(self, url, options):
        for spare in self._spare:
            if spare[0] == url and not options:
                self._spare.remove(spare)
                return spare[1]
        context = self._browser.new_context(base_url=url, **DEFAULTS | options)
        self._prepare(context)
        return context


def _forget(page, origin):
    page.context.clear_cookies()
    session = page.context.new_cdp_session(page)
    session.send("Storage.clearDataForOrigin", {"origin": origin, "storageTypes": "local_storage"})
    session.detach()


def _watch(context, patch):
    """Returns a list that gains each call that could leave something behind in the context."""
    changes = []

    def noted(method, *arguments, **options):
        changes.append(method)
        return method(*arguments, **options)

    for owner in (context, context.clock):
        for name, member in vars(type(owner)).items():
            if callable(member) and name not in HARMLESS and not name.startswith("_"):
                patch.setitem(vars(owner), name, partial(noted, getattr(owner, name)))
    return changes
