"""A channel's address, read by apprise.

Importing apprise is slow, so only code that needs it imports this module, and does so late.
"""

from typing import Any

import apprise
from apprise.plugins import url_to_dict

from reviews.core.errors import Invalid

from .schemes import SERVICES

OPTIONS = {"api-version", "auth", "botname", "channel", "channels", "key", "mode", "priority", "sig", "signature"}
OPTIONS |= {"sp", "sv", "thread", "threadkey", "to", "token", "topic", "user", "pa", "powerautomate"}
"""Those that name a destination or a credential. Others can read local files or change how text is treated."""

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
    return load(url)[0]


def load(url: str) -> tuple[str, Any]:
    """The name of the service, and the apprise plugin that sends to this address."""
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
