"""Which fault a server's error is. Servers agree on neither the status nor the shape of the body."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from ..faults import Fault, LastingFault, PassingFault, ProviderFault
from ..outbound import retry_after
from ..words import storable

_QUOTA = re.compile(r"insufficient_quota|billing_hard_limit|billing_not_active|credit balance")
_BAD_KEY = re.compile(r"invalid_api_key|api[ _]key[ _](not valid|invalid|expired)|valid api key")
_OVERFLOW = re.compile(r"context[ _](length|size|window)|prompt is too long|maximum number of tokens")
_FILTERED = re.compile(r"content_filter|content_policy|moderation")


@dataclass(frozen=True)
class ServerError:
    status: int
    message: str
    labels: str
    """The error's type, code and parameter."""
    retry_after: float | None

    @classmethod
    def read(cls, status: int, body: Any, headers: Mapping[str, str], *, secret: str) -> Self:
        if isinstance(body, list) and body:
            body = body[0]
        if isinstance(body, dict):
            body = body.get("error") or body
        error = body if isinstance(body, dict) else {"message": body}
        if status < 300:
            code = str(error.get("code"))
            status = int(code) if re.fullmatch(r"[45]\d\d", code) else status
        message = " ".join(storable(str(error.get("message") or error.get("detail") or "")).split())
        if message.startswith("<"):
            message = ""  # A proxy's HTML page.
        if secret:
            message = re.sub(re.escape(secret) if len(secret) > 7 else rf"\b{re.escape(secret)}\b", "[key]", message)
        labels = " ".join(str(error.get(key) or "") for key in ("type", "code", "param"))
        return cls(status, message[:300], labels, retry_after(headers))

    @property
    def words(self) -> str:
        return f"{self.labels} {self.message}".lower()

    def refuses(self, parameter: str) -> bool:
        """Whether the server does not take this parameter at all, as opposed to this value of it."""
        unsupported = re.search(r"unsupported|not support|unknown|unrecognized|not permitted|unavailable", self.words)
        return self.status in (400, 422) and parameter in self.words and bool(unsupported)

    def fault(self, model: str) -> Fault:
        said = f" It said: {self.message}" if self.message else ""
        if self.status == 402 or _QUOTA.search(self.words):
            return ProviderFault(f"The provider's quota or credit is used up.{said}")
        if self.status == 429:
            return PassingFault(f"The provider's rate limit was reached.{said}", retry_after=self.retry_after)
        if self.status == 413 or _OVERFLOW.search(self.words):
            return LastingFault(f"The prompt is too long for the context of {model}.{said}")
        if self.status < 500 and _FILTERED.search(self.words):
            return LastingFault(f"The provider's content filter refused the prompt.{said}")
        if self.status == 404 or "model_not_found" in self.words:
            return LastingFault(f"The provider has no model “{model}”, or its base URL is wrong.{said}")
        if self.status in (401, 403) or _BAD_KEY.search(self.words):
            # Its own words are left out, because they often quote part of the key.
            return ProviderFault(
                f"The provider refused the API key (HTTP {self.status}). Check the key and its rights."
            )
        if self.status >= 500 or self.status in (408, 409, 425):
            cause = f"The provider had a server error (HTTP {self.status}).{said}"
            return PassingFault(cause, retry_after=self.retry_after)
        if self.status < 300:
            return PassingFault(f"The provider's answer is not a chat completion. Check its base URL.{said}")
        if self.status < 400:
            return LastingFault("The provider answered with a redirect, which is not followed. Check its base URL.")
        return LastingFault(f"The provider refused the request (HTTP {self.status}).{said}")
