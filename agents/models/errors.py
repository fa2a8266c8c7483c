"""Which fault a server's error is. Servers agree on neither the status nor the shape of the body."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from ..faults import Fault, LastingFault, PassingFault, ProviderFault
from ..words import storable
from .waits import requested_wait

# Whole phrases, since an error may repeat the prompt.
_QUOTA = re.compile(r"insufficient_quota|billing_(hard_limit|not_active)|credit balance is too low|api usage limits")
_DAILY = re.compile(r"per[ _-]?day|daily")
_BAD_KEY = re.compile(r"invalid_api_key|api[ _]key[ _](not valid|invalid|expired)|valid api key")
_OVERFLOW = re.compile(r"context[ _](length|size|window)|prompt is too long|maximum number of tokens")
_FILTERED = re.compile(r"content_filter|content_policy|moderation")
_UNSUPPORTED = re.compile(
    r"unsupported|not support|unknown|unrecogni[sz]ed|not permitted|not allowed|unavailable|deprecated|no longer"
)
_DEEPEST_CAUSE = 4


@dataclass(frozen=True)
class ServerError:
    status: int
    message: str
    labels: str
    """The error's type, code and parameter, and the quotas that it names."""
    retry_after: float | None

    @classmethod
    def read(cls, status: int, body: Any, headers: Mapping[str, str], *, secrets: Iterable[str]) -> Self:
        errors = _chain(body)
        if status < 300:
            code = str(errors[0].get("code"))
            status = int(code) if re.fullmatch(r"[45]\d\d", code) else status
        messages = dict.fromkeys(filter(None, map(_message, errors)))
        message = _without(secrets, ": ".join(messages))
        details = [detail for error in errors for detail in _objects(error.get("details"))]
        labels = [error.get(key) for error in errors for key in ("type", "code", "param")]
        labels += [each.get("quotaId") for detail in details for each in _objects(detail.get("violations"))]
        wait = requested_wait(headers, details, message[:2000])
        return cls(status, message[:500], " ".join(str(label) for label in labels if label), wait)

    @property
    def words(self) -> str:
        return f"{self.labels} {self.message}".lower()

    @property
    def is_about_support(self) -> bool:
        """Whether the server does not take a parameter at all, as opposed to one value of it."""
        return bool(_UNSUPPORTED.search(self.words))

    def fault(self, model: str) -> Fault:
        said = f" It said: {self.message}" if self.message else ""
        kind = "http-5xx" if self.status >= 500 else f"http-{self.status}"
        if self.status == 402 or _QUOTA.search(self.words):
            return ProviderFault(f"The provider's quota or credit is used up.{said}", kind="quota")
        if self.status == 429 and _DAILY.search(self.words):
            return ProviderFault(f"The provider is out of quota for today.{said}", kind="quota")
        if self.status == 429 and "request too large" in self.words:
            return LastingFault(f"The prompt is larger than the provider's rate limit ever allows.{said}")
        if self.status == 429:
            cause = f"The provider's rate limit was reached.{said}"
            return PassingFault(cause, kind=kind, retry_after=self.retry_after)
        if self.status == 413 or _OVERFLOW.search(self.words):
            return LastingFault(f"The prompt is too long for the context of {model}.{said}")
        if self.status < 500 and _FILTERED.search(self.words):
            return LastingFault(f"The provider's content filter refused the prompt.{said}")
        if self.status == 404 or "model_not_found" in self.words:
            cause = f"The provider has no model “{model}”, or its base URL is wrong.{said}"
            return LastingFault(cause, kind="http-404")
        if self.status == 401 or _BAD_KEY.search(self.words):
            # Its own words are left out, because they often quote part of the key.
            cause = f"The provider refused the API key (HTTP {self.status}). Check the key and its rights."
            return ProviderFault(cause, kind="key")
        if self.status == 403:
            # A firewall that dislikes one prompt and a model that the account may not use both answer so.
            cause = f"The provider, or a firewall in front of it, forbade the request (HTTP 403).{said}"
            return LastingFault(cause, kind=kind)
        if self.status >= 500 or self.status in (408, 409, 425):
            cause = f"The provider had a server error (HTTP {self.status}).{said}"
            return PassingFault(cause, kind=kind, retry_after=self.retry_after)
        if self.status < 300:
            cause = f"The provider's answer is not a chat completion. Check its base URL.{said}"
            return PassingFault(cause, kind="not-a-completion")
        if self.status < 400:
            cause = "The provider answered with a redirect, which is not followed. Check its base URL."
            return LastingFault(cause, kind=kind)
        return LastingFault(f"The provider refused the request (HTTP {self.status}).{said}", kind=kind)


def _chain(body: Any) -> list[dict[str, Any]]:
    """The error, and then each cause that a gateway has wrapped in it."""
    errors = [_error(body)]
    while len(errors) < _DEEPEST_CAUSE:
        outer = errors[-1]
        metadata = outer.get("metadata")
        cause = metadata.get("raw") if isinstance(metadata, dict) else outer.get("innererror") or outer.get("cause")
        if not cause:
            break
        errors.append(_error(cause))
    return errors


def _error(body: Any) -> dict[str, Any]:
    if isinstance(body, str):
        try:
            body = json.loads(body)
        except (ValueError, RecursionError):
            return {"message": body}
    if isinstance(body, list) and body:
        body = body[0]
    if isinstance(body, dict):
        body = body.get("error") or body
    return body if isinstance(body, dict) else {"message": body}


def _message(error: dict[str, Any]) -> str:
    message = " ".join(storable(str(error.get("message") or error.get("detail") or "")).split())
    is_page = message.startswith("<")
    return "" if is_page else message


def _objects(value: Any) -> list[dict[str, Any]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _without(secrets: Iterable[str], message: str) -> str:
    for secret in filter(None, secrets):
        pattern = re.escape(secret) if len(secret) > 7 else rf"\b{re.escape(secret)}\b"
        message = re.sub(pattern, "[key]", message)
    return message
