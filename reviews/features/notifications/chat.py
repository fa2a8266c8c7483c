"""Chat messages, each sent by a short-lived process. `chat_process` says why."""

import json
import os
import re
import subprocess
import sys
import threading
from collections.abc import Sequence
from dataclasses import asdict

from agents.faults import LastingFault, PassingFault
from reviews.core.outbound import outbound

TIMEOUT = 120
"""Seconds for a whole message, which may take several calls. Each call has the outbound guard's own deadline."""

# Each process loads its own Python, so a burst of messages must not start one for every thread of the worker.
_processes = threading.BoundedSemaphore(4)

_INERT = str.maketrans("@<>[]*`~|#\\", "＠‹›［］∗ˋ∼∣＃∖")
_EMPHASIS = re.compile(r"(?<![^\W_])_|_(?![^\W_])")
_ENTITY = re.compile(r"&(?=\w+;)")


def send(url: str, subject: str, lines: Sequence[str], link: str) -> None:
    """Raises a `Fault` unless the service took the message."""
    body = "\n".join([*(f"• {inert(line)}" for line in lines), link]).strip()
    title = inert(subject)
    message = {"url": url, "title": title if body else "", "body": body or title, "outbound": asdict(outbound())}
    try:
        with _processes:
            process = subprocess.run(
                # The child finds modules where this process does; -P keeps the current folder out of its path.
                [sys.executable, "-P", "-m", f"{__package__}.chat_process"],
                env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
                input=json.dumps(message).encode(),  # The address is a secret, and arguments are visible to all users.
                stdout=subprocess.PIPE,
                timeout=TIMEOUT,
                check=True,
            )
    except subprocess.TimeoutExpired:
        raise PassingFault(f"The message was not sent within {TIMEOUT} seconds.") from None
    except (subprocess.CalledProcessError, OSError) as error:
        raise PassingFault("The process that sends chat messages failed. See the worker's log.") from error
    outcome = json.loads(process.stdout)
    if outcome["result"] == "transient":
        raise PassingFault(outcome["cause"], retry_after=outcome["retry_after"])
    if outcome["result"] != "sent":
        raise LastingFault(outcome["cause"])


def inert(text: str) -> str:
    """With look-alikes for what could mention, link or format. Services share no way to escape it."""
    text = text.translate(_INERT).replace("://", ":∕∕")
    text = _EMPHASIS.sub("＿", text)
    return _ENTITY.sub("＆", text)
