"""API tokens: making and revoking one's own, and limiting or pausing one as its owner or staff."""

from typing import Literal

from django.http import HttpRequest
from ninja import Router, Status

from agents import db, models
from agents.api.auth import caller
from agents.api.people.schemas import Done, MadeToken, NewToken, Token, TokenLimits, Tokens
from agents.callers import require_staff
from agents.people import token_limits, tokens
from agents.runs.limits import NOTHING
from agents.usage.tokens import TokenSpending, spending_of

router = Router(tags=["people"], by_alias=True)


@router.get("/tokens", response=Tokens)
async def list_tokens(request: HttpRequest, scope: Literal["mine", "all"] = "mine") -> Tokens:
    """The caller's own, or for staff with `scope=all` everybody's."""
    user, every = caller(request), models.Token.objects
    rows = every.overseen_by(require_staff(user)) if scope == "all" else every.of(user)
    return await db.read_for(
        user.username,
        lambda: Tokens(
            tokens=[Token.of(each) for each in spending_of(rows.select_related("user"))]
        ),
    )


@router.post("/tokens", response={201: MadeToken})
async def make_token(request: HttpRequest, body: NewToken) -> Status[MadeToken]:
    """The token cannot be read again."""
    row, secret = await db.write(tokens.make, caller(request), body.name, body.given)
    return Status(201, MadeToken.of(TokenSpending(row, NOTHING, NOTHING), token=secret))


@router.patch("/tokens/{token_id}", response=Token)
async def limit_token(request: HttpRequest, token_id: str, body: TokenLimits) -> Token:
    """Changes its allowance, models or expiry. Runs that are under way are held to them too."""
    row = await db.write(token_limits.set_limits, caller(request), token_id, body.given)
    return await _described(row)


@router.post("/tokens/{token_id}/pause", url_name="pause_token", throttle=[], response=Token)
async def pause_token(request: HttpRequest, token_id: str) -> Token:
    """Stops its runs, and refuses its requests until it is resumed."""
    return await _described(await db.write(token_limits.pause, caller(request), token_id))


@router.post("/tokens/{token_id}/resume", url_name="resume_token", response=Token)
async def resume_token(request: HttpRequest, token_id: str) -> Token:
    """Only staff can undo a pause by staff."""
    return await _described(await db.write(token_limits.resume, caller(request), token_id))


@router.delete("/tokens/{token_id}", response=Done)
async def revoke_token(request: HttpRequest, token_id: str) -> Done:
    await db.write(tokens.revoke, caller(request), token_id)
    return Done()


async def _described(row: models.Token) -> Token:
    return Token.of((await db.read(spending_of, [row]))[0])
