"""The models that the caller may pick."""

from django.contrib.auth.models import User
from django.http import HttpRequest
from ninja import Router
from pydantic import Field

from agents import db
from agents.api import schemas
from agents.api.auth import caller, token_of
from agents.models import Token
from agents.runs.choosing import offered_models

router = Router(tags=["conversations"], by_alias=True)


class OfferedModel(schemas.Schema):
    id: str = Field(description="`PROVIDER_NAME/MODEL`.")
    provider: str = Field(description="The provider's name.")
    name: str


class OfferedModels(schemas.Schema):
    models: list[OfferedModel]


@router.get("/models", url_name="models", response=OfferedModels)
async def list_offered_models(request: HttpRequest) -> OfferedModels:
    """Those that the caller may give as `model`, to any agent that does not fix its own."""
    user = caller(request)
    return await db.read_for(user.username, _offered, user, token_of(request))


def _offered(user: User, token: Token | None) -> OfferedModels:
    rows = [(id, row) for id, row in offered_models(user).items() if not token or token.may_use(id)]
    return OfferedModels(
        models=[OfferedModel(id=id, provider=row.provider.name, name=row.name) for id, row in rows]
    )
