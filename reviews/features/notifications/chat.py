"""Chat through apprise, which knows each service's format, while Redraft's outbound guard makes the calls.

Importing apprise is slow, so only code that needs it imports this module, and does so late.
"""

import io
import re
from collections.abc import Sequence
from contextvars import ContextVar
from typing import Any

import apprise
import requests
from apprise.plugins import url_to_dict
from requests.adapters import BaseAdapter

from agents.faults import Fault, LastingFault, PassingFault
from agents.outbound import Outbound, retry_after
from reviews.core.errors import Invalid
from reviews.core.outbound import outbound

from .schemes import SERVICES

OPTIONS = {"api-version", "auth", "botname", "channel", "channels", "key", "mode", "priority", "sig", "signature"}
OPTIONS |= {"sp", "sv", "thread", "threadkey", "to", "token", "topic", "user", "pa", "powerautomate"}
"""Those that name a destination or a credential. Others can read local files or change how text is treated."""

_INERT = str.maketrans("@<>[]*`~|#\\", "＠‹›［］∗ˋ∼∣＃∖")
_ASSET = {
    "app_id": "Redraft",
    "app_desc": "Redraft",
    "app_url": "",
    "image_url_mask": "",
    "image_url_logo": "",
    "async_mode": False,
    "http_redirects": False,
    "allow_templates": False,
}


def service_of(url: str) -> str:
    """The name of the service behind an address that may be used. No error repeats the address, which is a secret."""
    return _load(url)[0]


def send(url: str, subject: str, lines: Sequence[str], link: str) -> None:
    """Raises a `Fault` unless the service took the message."""
    try:
        sender = apprise.Apprise(_load(url)[1])
    except Invalid as refusal:
        raise LastingFault(refusal.message) from None
    body = "\n".join([*(f"• {inert(line)}" for line in lines), link]).strip()
    title = inert(subject)
    adapter = _GuardedAdapter(outbound())
    token = _adapter.set(adapter)
    try:
        sent = sender.notify(title=title if body else "", body=body or title, body_format="text")
    finally:
        _adapter.reset(token)
    if not sent:
        raise adapter.fault or LastingFault("The service did not take the message. Check the channel's address.")


def inert(text: str) -> str:
    """With look-alikes for what could mention, link or format. Services share no way to escape it."""
    return re.sub(r"(?<![^\W_])_|_(?![^\W_])", "＿", text.translate(_INERT)).replace("://", ":∕∕")


def _load(url: str) -> tuple[str, Any]:
    scheme = url.partition("://")[0].lower()
    # For https, apprise recognises the addresses that the services themselves hand out.
    known = scheme in (*SERVICES, "https") and url.isprintable() and " " not in url
    try:
        parts = url_to_dict(url) if known else None
    except (ValueError, TypeError):
        parts = None
    if not parts or parts["schema"] not in SERVICES:
        raise Invalid("This is not the address of a supported chat service. See the examples below.", field="url")
    if unknown := sorted(parts.get("qsd", {}).keys() - OPTIONS):
        raise Invalid(f"The option “{unknown[0][:30]}” is not allowed in the address.", field="url")
    service = SERVICES[parts["schema"]]
    plugin = apprise.Apprise.instantiate(url, asset=apprise.AppriseAsset(**_ASSET))  # type: ignore[arg-type]
    if plugin is None:
        raise Invalid(f"This {service} address is incomplete. Copy it again from the service.", field="url")
    return service, plugin


class _GuardedAdapter(BaseAdapter):
    """Gives apprise's calls the address check at connect time, the deadline and the size cap of all other calls."""

    def __init__(self, guard: Outbound) -> None:
        self.guard = guard
        self.fault: Fault | None = None

    def send(self, request: requests.PreparedRequest, *args: Any, **kwargs: Any) -> requests.Response:
        content = request.body.encode() if isinstance(request.body, str) else request.body
        headers = {name: str(value) for name, value in request.headers.items() if name.lower() != "content-length"}
        try:
            answer = self.guard.request(str(request.method), str(request.url), content=content, headers=headers)
        except Fault as fault:
            self.fault = fault
            raise requests.ConnectionError from None
        cause = f"The service answered {answer.status}."
        if answer.status in (408, 429) or answer.status >= 500:
            self.fault = PassingFault(cause, retry_after=retry_after(answer.headers))
        elif answer.status >= 300:
            self.fault = LastingFault(f"{cause} Check the channel's address.")
        if answer.status >= 300:
            # Some plugins would sleep and try again by themselves; the step does that without holding a thread.
            raise requests.ConnectionError
        response = requests.Response()
        response.status_code, response.raw, response.request = answer.status, io.BytesIO(answer.body), request
        return response

    def close(self) -> None:
        pass


# Apprise calls `requests.post` and takes no session, so the choice of adapter is the one place to step in.
# Outside `send`, requests behaves as ever.
_adapter: ContextVar[_GuardedAdapter | None] = ContextVar("adapter", default=None)
_usual_adapter = requests.Session.get_adapter
requests.Session.get_adapter = lambda self, url: _adapter.get() or _usual_adapter(self, url)  # type: ignore[method-assign]
