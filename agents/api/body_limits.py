"""Which requests may have a body over the usual limit. The server asks before it reads one."""

from contextlib import suppress

from agents import db
from agents.api.v1 import bodies
from agents.models import Token
from agents.models.token import bearer_secret
from agents.transfer import importing


async def body_limit_for(path: str, authorization: str, size: int) -> int:
    """Only a token's holder gets a higher limit. For anybody else this returns 0.

    On /v1, a token that is paused or has expired gets it too, so that its client is told that.
    """
    if path not in bodies.PATHS:
        return await importing.body_limit_for(path, authorization, size)
    if (secret := bearer_secret(authorization)) is not None:
        with suppress(*db.OUTAGE):
            token = await db.look_up(Token.objects.with_secret, secret)
            return bodies.MAX_BODY_BYTES if token else 0
    return 0
