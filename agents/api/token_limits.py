"""What a limited token may change through /api, so that it cannot shed its limits.

It reads all that its owner can. A route that is added later is closed to it until it is listed.
"""

from django.http import HttpRequest

from agents import db
from agents.errors import Refusal
from agents.models import Run, Token
from agents.models.base import as_uuid
from agents.wording import Wording

# These spend nothing, or start a run that is held to the token's limits.
OPEN_ROUTES = {
    "conversations",
    "conversations/<id>",
    "conversations/<id>/messages",
    "conversations/<conversation_id>/read",
    "attachments/upload",
    "attachments/<id>",
    "notifications/read",
    "notifications/<notification_id>/read",
    "agent/<agentId>/abort",
    "stop-all",
    "runs/<id>/steps/<stepId>/skip",
    *(f"runs/<id>/{action}" for action in ("stop", "discard", "select", "undo", "redo")),
    *(f"runs/<id>/{action}" for action in ("continue", "retry", "regenerate", "edit")),
}
# These steer a run, whose spending counts against the token only if the token started it.
ROUTES_FOR_OWN_RUNS = {
    "runs/<id>",
    "runs/<id>/questions/<questionId>/answer",
    *(f"runs/<id>/{action}" for action in ("notes", "wrap-up", "keep-running")),
    *(f"runs/<id>/steps/<stepId>/{action}" for action in ("approve", "deny", "redirect")),
    *(f"runs/<id>/check-ins/<checkInId>/{action}" for action in ("go-on", "wrap-up")),
}
# Under these, a token that expires could make a way in that outlasts it.
WAYS_IN = ("tokens", "people", "invites")


async def refuse_beyond_limits(request: HttpRequest, token: Token) -> None:
    match = request.resolver_match
    if request.method in {"GET", "HEAD"} or not match or match.namespace != "api":
        return
    route, name = match.route.removeprefix("api/"), str(token)
    if token.limits_spending and route in ROUTES_FOR_OWN_RUNS:
        own = Run.objects.filter(pk=as_uuid(match.kwargs["id"], "run"), token=token)
        if not await db.look_up(own.exists):
            message = Wording(
                "The token “{name}” has limits, so it can steer only the runs that it started.",
                name=name,
            )
            raise Refusal(403, "token_limited", message)
    elif _is_closed(route, token):
        message = Wording(
            "The token “{name}” has limits, so it cannot do that. Sign in, or use another token.",
            name=name,
        )
        raise Refusal(403, "token_limited", message)


def _is_closed(route: str, token: Token) -> bool:
    if token.limits_spending:
        return route not in OPEN_ROUTES
    return token.expires_at is not None and route.startswith(WAYS_IN)
