"""Events for the sample routers, and what the scripted sample model says about them."""

import json
from itertools import cycle, islice

from agents.triage import UNSURE


def _line(address: str, second: int, request: str, status: int) -> str:
    return f'{address} [09:{second // 60:02}:{second % 60:02}] "{request} HTTP/1.1" {status} {310 + second * 37 % 9000}'


def _log() -> list[str]:
    pages = cycle(["/", "/lamps", "/lamps/arc-floor", "/static/shop.css", "/basket", "/lamps/brass-desk", "/help"])
    lines = {
        2 * n: _line(f"192.0.2.{10 + n * 7 % 60}", 2 * n, f"GET {page}", 200)
        for n, page in enumerate(islice(pages, 240))
    }
    incidents = [
        *(("203.0.113.9", "POST /login", 401) for _ in range(14)),
        *(("198.51.100.23", f"GET {path}", 404) for path in ("/.env", "/.git/config", "/../../etc/passwd")),
        *((f"192.0.2.{n}", "POST /checkout", 502) for n in (17, 31, 45)),
        ("192.0.2.52", "GET /lamps/old-catalogue.pdf", 404),
        ("198.51.100.77", "GET /search?q=1'+UNION+SELECT+password+FROM+users--", 400),
        ("203.0.113.140", "PROPFIND /backup/", 405),
    ]
    lines |= {
        479 - 2 * n: _line(who, 479 - 2 * n, what, status) for n, (who, what, status) in enumerate(reversed(incidents))
    }
    return [lines[second] for second in sorted(lines)]


EVENTS = {
    "sentinel": _log(),
    "tickets": [
        "Automatic reply: I am away until Monday.",
        "Does the brass desk lamp take a dimmable bulb?",
        "The shade of order 2291 arrived cracked. I would like a refund.",
        "Out of office: back on the 14th.",
        "There was a burning smell from the switch of my floor lamp last night.",
        "Second message: I am still waiting for the refund of order 2291.",
        "We run a hotel and wonder whether you would design something with us.",
    ],
}

_SCRIPT: dict[str, tuple[str, dict[str, str]]] = {
    '" 502 ': ("outage", {"severity": "high"}),
    "old-catalogue.pdf": ("normal", {}),
    "UNION+SELECT": ("attack", {"address": "198.51.100.77"}),
    "dimmable bulb": ("question", {}),
    "order 2291": ("refund", {"order": "2291"}),
    "burning smell": ("safety", {}),
}


def sample_answer(prompt: str) -> str:
    """The sample model is unsure about anything that its script does not name."""
    event = prompt.rpartition("\n<event")[2]
    route, arguments = next((answer for cue, answer in _SCRIPT.items() if cue in event), (UNSURE, {}))
    return json.dumps({"route": route, "arguments": arguments})
