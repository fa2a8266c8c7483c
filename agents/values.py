"""The base of every frozen value and every configuration model."""

from collections.abc import Mapping
from typing import Annotated, Any, TypeVar
from urllib.parse import urlsplit

import regex
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    SerializationInfo,
    SerializerFunctionWrapHandler,
    StringConstraints,
    ValidationError,
    model_serializer,
)
from pydantic_core import PydanticCustomError

K = TypeVar("K", bound="Kind")

Slug = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$", max_length=64)]
OptionalSlug = Annotated[str, StringConstraints(pattern=r"^([A-Za-z0-9][A-Za-z0-9_-]*)?$", max_length=64)]


class Value(BaseModel):
    """Immutable, and strict about unknown keys so that a misspelt setting is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Kind(Value):
    """One of several kinds of a thing. A dump always names the kind, so that it can be read back."""

    kind: str = Field(title="Kind", description="Decides which other settings there are.")

    @model_serializer(mode="wrap")
    def _with_kind(self, dump: SerializerFunctionWrapHandler, info: SerializationInfo) -> dict[str, Any]:
        return dump(self) if "kind" in (info.exclude or ()) else {"kind": self.kind, **dump(self)}


def parse_kind(kinds: Mapping[str, type[K]], data: Any) -> K:
    """Validate against the one model that `kind` names, so that an error's location is the field itself."""
    if not isinstance(data, Mapping):
        raise invalid((), "Give a mapping with a kind and its settings.", data)
    kind = data.get("kind")
    if not isinstance(kind, str) or kind not in kinds:
        raise invalid(("kind",), f"Choose one of: {', '.join(kinds)}.", kind)
    return kinds[kind].model_validate(data)


def invalid(location: tuple[str | int, ...], message: str, value: Any = None) -> ValidationError:
    """An error that names a field, for validators that look at more than one."""
    error = PydanticCustomError("invalid", "{message}", {"message": message})
    return ValidationError.from_exception_data("settings", [{"type": error, "loc": location, "input": value}])


def http_url(url: str) -> str:
    try:
        parts = urlsplit(url := url.strip())
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or " " in url or not url.isprintable():
        raise ValueError("Give a full address that starts with http:// or https://.")
    if "@" in parts.netloc:
        raise ValueError("Leave the user name and password out of the address.")
    return url


HttpUrl = Annotated[str, AfterValidator(http_url)]


def valid_pattern(pattern: str) -> str:
    try:
        regex.compile(pattern)
    except (regex.error, RecursionError, OverflowError) as error:
        raise ValueError(f"This is not a valid regular expression: {error}.") from None
    return pattern


def validation_message(detail: Any) -> str:
    """What one of pydantic's error details says. A validator's own message comes without pydantic's prefix."""
    if detail["type"] == "value_error":
        return str(detail["ctx"]["error"])
    return str(detail["msg"])
