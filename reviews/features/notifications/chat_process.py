"""The process that sends one chat message: it reads the message on stdin and prints the outcome, both as JSON.

Apprise knows each service's format, but its plugins call `requests.post` and take no session or adapter. Their calls
can pass the outbound guard only if every call of `requests` does, so they get a process that does nothing else.
"""

import io
import json
import logging
import sys
from typing import Any

import apprise
import requests
from requests.adapters import BaseAdapter

from agents.faults import Fault, LastingFault, PassingFault
from agents.outbound import Outbound, retry_after
from reviews.core.errors import Invalid

from . import addresses


def main() -> None:
    logging.disable()  # Apprise logs addresses and receivers' answers. The notifications page shows the cause.
    message = json.load(sys.stdin)
    guard = message["outbound"]
    adapter = GuardedAdapter(Outbound(tuple(guard["allow"]), guard["proxy"], guard["ca_bundle"]))
    requests.Session.get_adapter = lambda self, url: adapter  # type: ignore[method-assign]
    outcome: dict[str, Any] = {"result": "sent"}
    try:
        notify(message["url"], message["title"], message["body"], adapter)
    except PassingFault as fault:
        outcome = {"result": "transient", "cause": str(fault), "retry_after": fault.retry_after}
    except Fault as fault:
        outcome = {"result": "refused", "cause": str(fault)}
    json.dump(outcome, sys.stdout)


def notify(url: str, title: str, body: str, adapter: "GuardedAdapter") -> None:
    try:
        _, plugin = addresses.load(url)
    except Invalid as refusal:
        raise LastingFault(refusal.message) from None
    # Converting text to Markdown would put backslashes in the link. Users' text is inert already, and needs none.
    body_format = None if plugin.notify_format == apprise.NotifyFormat.MARKDOWN else "text"
    if not apprise.Apprise(plugin).notify(title=title, body=body, body_format=body_format):
        raise adapter.fault or LastingFault("The service did not take the message. Check the channel's address.")


class GuardedAdapter(BaseAdapter):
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


if __name__ == "__main__":
    main()
