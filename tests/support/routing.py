"""A router for tests, in a `World`."""

import json

from reviews.features.routers import receiving
from reviews.features.routers.counts import Totals
from tests.support.model_server import prompt_of

ROUTES = [
    {"name": "normal", "pattern": '" (200|304) ', "action": "record"},
    {"name": "probe", "pattern": r"^(?P<address>\S+) .*/\.env", "propose": "block"},
    {"name": "outage", "description": "A server fault", "action": "notify"},
    {"name": "attack", "description": "An attempted intrusion", "arguments": ["address"]},
]


def line(status=200, path="/", address="192.0.2.1"):
    return f'{address} "GET {path} HTTP/1.1" {status} 512'


def picks(route, **arguments):
    return json.dumps({"route": route, "arguments": arguments})


def by_status(body):
    """A model that calls a 500 an outage, a 403 an attack by its client, a 404 normal, and is unsure of the rest."""
    event = prompt_of(body).rpartition("<event>\n")[2]
    route = next(
        (r for code, r in {500: "outage", 403: "attack", 404: "normal"}.items() if f'" {code} ' in event), None
    )
    return picks(route or "unsure", address=event.split()[0])


class Logs:
    """The router `logs`, which asks the model `fast`."""

    def __init__(self, world):
        self.world = world
        world.models.script("fast", by_status)
        self.configure()

    def configure(self, **changes):
        usual = {"slug": "logs", "name": "Server logs", "provider": "local", "model": "fast", "routes": ROUTES}
        return self.world.apply(routers=[usual | changes])[0][1]

    router = property(lambda self: receiving.find_router(self.world.team, "logs"))
    totals = property(lambda self: Totals.of(self.router))
    events = property(lambda self: list(self.router.events.with_details().order_by("number")))
    items = property(lambda self: list(self.world.team.items.order_by("id")))
    calls = property(lambda self: len(self.world.models.requests_to("fast")))

    @property
    def counts(self):
        return {route: count for route, count in self.totals.counts.items() if count}

    def send(self, *texts, key="", work=True):
        receiving.receive(self.router, [receiving.Incoming(text, key) for text in texts])
        if work:
            self.world.work()
