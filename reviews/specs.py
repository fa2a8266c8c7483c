"""The single definition of each configurable thing, behind the config file, the forms and the stored versions."""

import base64
import binascii
from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints, field_validator, model_validator

from agents.models.settings import ProviderSettings
from agents.recipe import Brief
from agents.values import HttpUrl, Slug, Value

DEFAULT_PROVIDER = "default"
SAMPLE_PROVIDER = "sample"
"""Built in: the demo's scripted model."""

WEBHOOK_EVENTS = {
    "item.ready": "Ready for review",
    "item.approved": "Approved",
    "item.rejected": "Rejected with comments",
    "item.declined": "Declined",
    "item.failed": "Failed",
    "item.cancelled": "Cancelled",
    "item.overdue": "Overdue",
}

Name = Annotated[str, StringConstraints(max_length=100, strip_whitespace=True)]
Line = Annotated[str, StringConstraints(min_length=1, max_length=500, strip_whitespace=True)]
Email = Annotated[str, StringConstraints(pattern=r"^[^@\s]+@[^@\s]+$", to_lower=True, strip_whitespace=True)]


class ProviderSpec(ProviderSettings):
    slug: Slug
    name: Name = ""
    api_key: str | None = Field(None, exclude=True, repr=False)
    """Left out, the stored key is kept unless the address changes."""

    @field_validator("slug")
    @classmethod
    def _not_reserved(cls, slug: str) -> str:
        if slug == SAMPLE_PROVIDER:
            raise ValueError("This name belongs to the built-in sample model. Choose another.")
        return slug

    @field_validator("api_key")
    @classmethod
    def _fits_a_header(cls, key: str | None) -> str | None:
        key = key and key.strip()
        if key and not (key.isascii() and key.isprintable()):
            raise ValueError("A key has only plain ASCII characters, on one line.")
        return key


class InputSpec(Value):
    """How one input is asked for and shown. Inputs that the prompts use need no entry."""

    name: Name
    label: Name = ""
    help: str = ""
    required: bool | None = None
    """False lets an input that the prompts use be left out, as empty text."""
    multiline: bool = True


class PipelineSpec(Brief):
    slug: Slug
    name: Name = ""
    description: str = ""
    provider: Slug = DEFAULT_PROVIDER
    model: Annotated[str, StringConstraints(max_length=200)] = ""
    critics: tuple[Slug, ...] = ()
    inputs: tuple[InputSpec, ...] = ()
    title_input: Name = ""
    """The input that names an item in lists. By default `title` or `subject`, else the first."""
    daily_budget: Decimal | None = Field(None, gt=0)

    format: Literal["markdown", "text", "json", "code"] = "text"
    language: Name = ""
    """For highlighting, when the format is `code`."""
    review_guide: str = ""
    rejection_reasons: tuple[Line, ...] = ()
    reviewers: tuple[Email, ...] = ()
    """Empty: every reviewer and admin in the team."""
    approvals: int = Field(1, ge=1, le=10)
    self_review: bool = True
    undo_seconds: int = Field(5, ge=0, le=300)
    max_rejections: int = Field(5, ge=1, le=100)
    due_minutes: int | None = Field(None, ge=1, le=1_000_000)

    @model_validator(mode="before")
    @classmethod
    def _no_task_means_no_writer(cls, data: Any) -> Any:
        asks_for_writing = not isinstance(data, dict) or {"task", "system", "writer"} & data.keys()
        return data if asks_for_writing else {**data, "writer": None}

    @field_validator("critics", "reviewers")
    @classmethod
    def _no_repeats(cls, values: tuple[str, ...]) -> tuple[str, ...]:
        if repeated := next((value for value in values if values.count(value) > 1), None):
            raise ValueError(f"{repeated} is listed twice.")
        return values


class WebhookSpec(Value):
    url: HttpUrl = Field(max_length=2000)
    secret: str | None = Field(None, exclude=True, repr=False)
    """Left out, the stored secret is kept, or one is generated."""
    events: tuple[str, ...] = Field(("item.approved",), min_length=1)
    pipeline: Slug | None = None
    """Left out, events of the whole team are sent."""

    @field_validator("secret")
    @classmethod
    def _is_signing_secret(cls, secret: str | None) -> str | None:
        if secret is None:
            return None
        encoded = secret.removeprefix("whsec_").rstrip("=")
        try:
            if len(base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)) >= 16:
                return secret
        except (binascii.Error, ValueError):
            pass
        raise ValueError("A secret is whsec_ and then at least 16 bytes in base64. Leave it out to have one made.")

    @field_validator("events")
    @classmethod
    def _are_known(cls, events: tuple[str, ...]) -> tuple[str, ...]:
        if unknown := [event for event in events if event not in WEBHOOK_EVENTS]:
            raise ValueError(f"{unknown[0]!r} is not an event. Choose from {', '.join(WEBHOOK_EVENTS)}.")
        return tuple(dict.fromkeys(events))


def as_config(spec: Value) -> dict[str, Any]:
    """A spec as the config file writes it: without secrets or defaults, its identifying keys first."""
    head = {key: getattr(spec, key) for key in ("slug", "name", "kind") if getattr(spec, key, None)}
    return head | spec.model_dump(mode="json", exclude_defaults=True)
