"""Translates the starters that the migrations give to the agents of a new install."""

from django.utils.translation import gettext, gettext_noop

_FIRST_STARTERS = {
    gettext_noop("Help me write a short, friendly email."),
    gettext_noop("Explain something to me in plain words."),
    gettext_noop("Help me think through a decision."),
    gettext_noop("Help me plan my week. Ask me what you need to know."),
    gettext_noop("Research a subject, and write me a one-page briefing with sources."),
    gettext_noop("Compare three products for our team, and recommend one."),
    gettext_noop("Turn the spreadsheet that I attach into a short report with a chart."),
    gettext_noop("Find the latest news on this subject:"),
    gettext_noop("Check whether this claim is true, and show your sources:"),
    gettext_noop("Sum up the web page at this address:"),
    gettext_noop("Turn these notes into a clear summary:"),
    gettext_noop("Make this text shorter and plainer:"),
    gettext_noop("Draft an announcement to the team from these points:"),
    gettext_noop("Tell me what stands out in the spreadsheet that I attach."),
    gettext_noop("Chart the figures in the file that I attach, month by month."),
}


def as_offered(starter: str) -> str:
    """Translates a starter that came with the app. One that somebody wrote stays as it is."""
    return gettext(starter) if starter in _FIRST_STARTERS else starter
