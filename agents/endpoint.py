"""A signed call to the user's own service: an HTTP critic, an HTTP tool or a remote agent."""

import base64
import json
import uuid
from datetime import UTC, datetime
from typing import Annotated, Any, Literal
from urllib.parse import urlencode, urlsplit

from pydantic import Field, StringConstraints

from .context import Context
from .faults import LastingFault, PassingFault
from .outbound import Response, retry_after
from .templates import as_text
from .values import HttpUrl, OptionalSlug, Value
from .words import storable_json

AuthScheme = Literal["bearer", "basic", "plain"]
HeaderName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_-]*$")]


class Endpoint(Value):
    url: HttpUrl = Field(title="URL", description="Where the signed request goes.")
    timeout: float = Field(30, gt=0, le=3600, title="Timeout", description="Seconds that one call may take in all.")
    auth_secret: OptionalSlug = Field(
        "", title="Secret", description="The name of a secret to send in a header; never the secret itself."
    )
    auth_header: HeaderName = Field(
        "Authorization",
        title="Secret's header",
        description="The header that carries the secret. Authorization sends it as a bearer token.",
    )

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc

    def send(self, data: dict[str, Any], context: Context, *, method: str = "POST") -> Response:
        """Send JSON, or a query with GET. An answer worth trying again, or a refused secret, raises a `Fault`."""
        url, body = self.url.partition("#")[0], json.dumps(data, default=str).encode()
        if method == "GET":
            query = urlencode({name: as_text(value) for name, value in data.items()})
            url, body = url + ("&" if "?" in url else "?") + query, b""
        headers = {"content-type": "application/json", **self._authorisation(context), **_signature(body, context)}
        try:
            response = context.outbound.request(method, url, content=body, headers=headers, timeout=self.timeout)
        except PassingFault as fault:
            raise PassingFault(f"{self.host} did not answer. {fault}") from None
        cause = f"{self.host} answered with HTTP {response.status}."
        if response.status in (408, 425, 429) or response.status >= 500:
            raise PassingFault(cause, retry_after=retry_after(response.headers))
        if response.status in (401, 403):
            raise LastingFault(f"{cause} Check its secret, and the secret with which it verifies signatures.")
        return response

    def ask(self, event: str, data: dict[str, Any], context: Context) -> dict[str, Any]:
        """Send an event in the shape of a webhook, and return the JSON object that answers it."""
        response = self.send({"type": event, "timestamp": datetime.now(UTC).isoformat(), "data": data}, context)
        if response.status >= 300:
            raise LastingFault(f"{self.host} answered with HTTP {response.status}.")
        if response.truncated:
            raise LastingFault(f"The answer of {self.host} is larger than 1 MB.")
        try:
            answer = storable_json(json.loads(response.body))
        except (ValueError, RecursionError):
            answer = None
        if not isinstance(answer, dict):
            raise LastingFault(f"The answer of {self.host} is not a JSON object.")
        if answer.get("error"):
            raise LastingFault(f"{self.host} reported an error: {as_text(answer['error'])[:300]}")
        return answer

    def _authorisation(self, context: Context) -> dict[str, str]:
        if not self.auth_secret:
            return {}
        if not (secret := context.secret(self.auth_secret).strip()):
            raise LastingFault(f"The secret “{self.auth_secret}” is not set.")
        return secret_header(self.auth_header, secret)


def secret_header(name: str, secret: str, scheme: AuthScheme | None = None) -> dict[str, str]:
    """With no scheme, one word in Authorization is a bearer token, and anything else goes as it is."""
    if scheme == "basic":
        return {name.lower(): f"Basic {base64.b64encode(secret.encode()).decode()}"}
    is_bearer = scheme == "bearer" or (not scheme and name.lower() == "authorization" and " " not in secret)
    return {name.lower(): f"Bearer {secret}" if is_bearer else secret}


def _signature(body: bytes, context: Context) -> dict[str, str]:
    from standardwebhooks import Webhook

    if not context.signing_secret:
        raise LastingFault("There is no signing secret, so the call was not sent.")
    message_id, now = f"msg_{uuid.uuid4().hex}", datetime.now(UTC)
    return {
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(context.signing_secret).sign(message_id, now, body.decode()),
    }
