"""What every schema is built from."""

from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetJsonSchemaHandler,
)
from pydantic.alias_generators import to_camel

from agents import models
from agents.llm.events import storable
from agents.models.spending import AS_TEXT, MAX_TOKENS
from agents.models.spending import Money as Money
from agents.models.tool_names import MAX_NAME_LENGTH, MAX_NAMES


class Schema(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True, from_attributes=True)

    def to_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True)

    @classmethod
    def __get_pydantic_json_schema__(cls, core: Any, handler: GetJsonSchemaHandler) -> Any:
        """Enums are written out in place. By name, one `State` would stand for all the others."""
        described = handler(core)
        for field in handler.resolve_ref_schema(described).get("properties", {}).values():
            for part in (field, *field.get("anyOf", ())):
                if "$ref" in part and "enum" in (target := handler.resolve_ref_schema(part)):
                    del part["$ref"]
                    part |= {"type": target["type"], "enum": target["enum"]}
        return described


def _storable(text: str) -> str:
    if storable(text) != text:
        raise ValueError("must not hold a NUL character, or half of a surrogate pair")
    return text


Text = Annotated[str, AfterValidator(_storable)]
Username = Annotated[str, BeforeValidator(lambda user: getattr(user, "username", user))]
NullIfBlank = Annotated[str | None, BeforeValidator(lambda text: text or None)]
ToolName = Annotated[Text, Field(max_length=MAX_NAME_LENGTH)]
ToolNames = Annotated[list[ToolName], Field(max_length=MAX_NAMES)]
Partial = Literal["keep", "discard"]
EffortName = models.Effort | Literal[""]
TokenLimit = Annotated[int | None, Field(ge=0, le=MAX_TOKENS)]
CostLimit = Annotated[Decimal, Field(ge=0, lt=10**9, decimal_places=6), AS_TEXT] | None


class Error(Schema):
    error: str
    message: str
