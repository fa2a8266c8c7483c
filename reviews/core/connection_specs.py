"""The definitions of what connects Redraft to other systems: sources, and webhooks."""

import base64
import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, JsonValue, field_validator, model_validator

from agents.endpoint import AuthScheme, HeaderName
from agents.templates import Condition, Template, checked, checked_structure
from agents.values import OptionalSlug, Slug, Value, http_url, invalid

from .event_types import WEBHOOK_EVENTS, EventType
from .specs import Name

SHORTEST_SECRET = 16
OWN_HEADERS = ("host", "content-length", "transfer-encoding", "connection", "accept-encoding", "webhook-")

Proof = Literal["key", "token", "standard", "hmac", "slack"]


def is_signing_secret(secret: str) -> bool:
    encoded = secret.removeprefix("whsec_").rstrip("=")
    try:
        return len(base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)) >= 16
    except ValueError:
        return False


class SourceSpec(Value):
    slug: Slug = Field(title="Slug", description="The last part of its address.")
    pipeline: Slug = Field(title="Pipeline", description="Where its items go.")
    name: Name = Field("", title="Name", description="What people see; the slug when empty.")
    when: Condition = Field("", title="Take a request", description="Other requests make no item.")
    thread: Template = Field(
        "", title="Thread", description="Names the conversation. A new message replaces the open item."
    )
    external_id: Template = Field("", title="External id", description="The sender's id for this one message.")
    inputs: dict[str, Template] = Field({}, title="Inputs", description="Each input's value, from the payload.")
    metadata: dict[str, Template] = Field({}, title="Metadata", description="Comes back in webhooks. No model sees it.")
    draft: Template = Field("", title="Draft", description="A text to review, in place of the writer's first.")
    fields: dict[str, Template] = Field({}, title="Fields", description="The same, for a draft with fields.")
    auth: Proof = Field("key", title="The sender’s proof", description="A submitter's API key is taken in any case.")
    auth_header: HeaderName = Field("X-Hub-Signature-256", title="Signature’s header", description="For an HMAC.")
    secret: str | None = Field(
        None,
        max_length=500,
        exclude=True,
        repr=False,
        title="Secret",
        description="The token, or the key of the signature. Left out, the stored one is kept, or one is made.",
    )

    @model_validator(mode="after")
    def _secret_fits(self) -> Self:
        if self.secret is None:
            return self
        if self.auth == "key":
            raise invalid(("secret",), "Say with `auth` how the secret is used: token, standard, hmac or slack.")
        if self.auth == "standard" and not is_signing_secret(self.secret):
            raise invalid(("secret",), "A Standard Webhooks secret is whsec_ and then at least 16 bytes in base64.")
        if len(self.secret) < SHORTEST_SECRET:
            raise invalid(("secret",), f"A secret has at least {SHORTEST_SECRET} characters.")
        return self


class RequestShape(Value):
    """How a webhook's request looks, apart from its address."""

    method: Literal["POST", "PUT", "PATCH"] = Field("POST", title="Method", description="As the receiver wants it.")
    body: Annotated[dict[str, JsonValue] | list[JsonValue] | None, AfterValidator(checked_structure)] = Field(
        None, title="Body", description="JSON whose strings are templates; Redraft's own event when empty."
    )
    body_format: Literal["json", "form"] = Field("json", title="Send the body as", description="JSON, or a form.")
    headers: dict[HeaderName, Template] = Field({}, title="Headers", description="More headers. Put no secret here.")
    auth_secret: OptionalSlug = Field("", title="Secret", description="The name of a secret to send in a header.")
    auth_header: HeaderName = Field("Authorization", title="Secret’s header", description="The header that carries it.")
    auth_scheme: AuthScheme | None = Field(
        None, title="Sent as", description="For basic, the secret is user:password. Authorization is bearer by default."
    )
    success: Condition = Field(
        "", title="Delivered when", description="A condition on a 2xx answer, as in: response.ok"
    )
    idempotent: bool = Field(
        False, title="Safe to repeat", description="A body that may have arrived is sent again without asking an admin."
    )

    @property
    def may_repeat(self) -> bool:
        """A receiver of Redraft's own event knows a repeat by its `webhook-id`."""
        return self.idempotent or self.body is None

    @model_validator(mode="after")
    def _can_be_sent(self) -> Self:
        is_flat = isinstance(self.body, dict) and not any(isinstance(each, dict | list) for each in self.body.values())
        if self.body_format == "form" and not is_flat:
            raise invalid(("body",), "A form is one object, with no list or object inside it.")
        for key, name in (("auth_header", self.auth_header), *(("headers", each) for each in self.headers)):
            if name.lower().startswith(OWN_HEADERS):
                raise invalid((key,), f"Redraft sets {name} itself.")
        return self


class WebhookSpec(RequestShape):
    url: str = Field(max_length=2000, title="URL", description="Where events go. After the host it may hold values.")
    secret: str | None = Field(
        None,
        exclude=True,
        repr=False,
        title="Secret",
        description="Signs each event. Left out, the stored secret is kept, or one is generated.",
    )
    events: tuple[str, ...] = Field(
        (EventType.ITEM_APPROVED.value,), min_length=1, title="Events", description="What is sent."
    )
    pipeline: Slug | None = Field(None, title="Pipeline", description="Only its events; the whole team's when empty.")

    @field_validator("secret")
    @classmethod
    def _is_signing_secret(cls, secret: str | None) -> str | None:
        if secret is None or is_signing_secret(secret):
            return secret
        raise ValueError("A secret is whsec_ and then at least 16 bytes in base64. Leave it out to have one made.")

    @field_validator("url")
    @classmethod
    def _has_a_fixed_host(cls, url: str) -> str:
        fixed, *rest = re.split(r"\{[{%]", url := url.strip(), maxsplit=1)
        if rest and not re.match(r"\w+://[^/?#]+[/?]", fixed):
            raise ValueError("The host is fixed. Values can stand only after it, in the path or the query.")
        if "YOUR-" in http_url(fixed):
            raise ValueError("Put your own address in place of the part that begins with YOUR-.")
        return checked(url)

    @field_validator("events")
    @classmethod
    def _are_known(cls, events: tuple[str, ...]) -> tuple[str, ...]:
        if unknown := [event for event in events if event not in WEBHOOK_EVENTS]:
            raise ValueError(f"{unknown[0]!r} is not an event. Choose from {', '.join(WEBHOOK_EVENTS)}.")
        return tuple(dict.fromkeys(events))

    @property
    def shape(self) -> dict[str, Any]:
        return self.model_dump(mode="json", include=set(RequestShape.model_fields), exclude_defaults=True)
