"""How a real model routes access-log lines, with no pattern to help it. The status code gives the right answer.

python -m benchmarks.routing_model ACCESS_LOG BASE_URL MODEL [--each 8]
"""

import argparse
import statistics
import tempfile
from collections import Counter
from pathlib import Path

from tests.support.processes import Installation, wait_for

ROUTES = [
    {"name": "normal", "description": "The page was served: status 200.", "action": "record"},
    {
        "name": "missing",
        "description": "The page was not found: status 404.",
        "arguments": [{"name": "address", "description": "The client's IP address."}],
    },
]
RIGHT = {"200": "normal", "404": "missing"}


def right_route(line: str) -> str:
    return RIGHT.get(line.split('"')[2].split()[0], "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path)
    parser.add_argument("base_url")
    parser.add_argument("model")
    parser.add_argument("--each", type=int, default=8, help="lines for each route, evenly spaced through the log")
    options = parser.parse_args()
    log, lines = dict.fromkeys(options.log.read_text().splitlines()), []
    for route in RIGHT.values():
        found = [line for line in log if right_route(line) == route]
        lines += found[:: max(len(found) // options.each, 1)][: options.each]
    with tempfile.TemporaryDirectory() as folder, Installation(Path(folder)) as redraft:
        router = {"slug": "logs", "provider": "real", "model": options.model, "routes": ROUTES, "wait_seconds": 600}
        redraft.apply(
            providers=[{"slug": "real", "base_url": options.base_url, "max_concurrency": 1, "timeout": 600}],
            routers=[router | {"instructions": "Each event is one line of a web server's access log."}],
        )
        api = redraft.api()
        redraft.run("route", "logs", input="\n".join(lines))
        redraft.serve()
        wait_for(lambda: not api.get("/routers/logs").json()["pending"], "the model", timeout=3600)
        events = api.get("/routers/logs/events", params={"limit": 200}).json()["results"]
    for outcome, count in Counter((right_route(e["text"]), e["route"], e["reason"] or "") for e in events).items():
        print(count, "{} routed as {}. {}".format(*outcome))
    addresses = [e["arguments"]["address"] == e["text"].split()[0] for e in events if e["arguments"]]
    print(f"Accepted addresses that are the client's: {sum(addresses)} of {len(addresses)}")
    print(f"Median call: {statistics.median(event['model_ms'] for event in events):,.0f} ms")


if __name__ == "__main__":
    main()
