from concurrent.futures import ThreadPoolExecutor

from django.db import connection

from reviews.features.routers.pruning import prune
from reviews.models import Step
from tests.support.routing import ROUTES, Logs, line
from tests.support.world import World


def test_counts_items_and_windows_are_exact_with_senders_workers_and_pruning_at_once(
    transactional_db, models, settings
):
    settings.REDRAFT_ROUTER_RETENTION_DAYS = 0
    logs = Logs(World(models))
    logs.configure(routes=[*ROUTES[:1], ROUTES[1] | {"window": {"count": 2, "minutes": 60}}, *ROUTES[2:]])

    def send_and_work(_):
        try:
            for batch in range(4):
                logs.send(line(), line(404, "/.env"), line(403), line(404, f"/{batch}"))
                prune()
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(send_and_work, range(4)))
    assert (logs.counts, logs.totals.pending) == ({"normal": 32, "probe": 16, "attack": 16}, 0)
    assert (logs.calls, Step.objects.count()) == (5, 0)
    assert [item.reaction.count for item in logs.items] == [16, 16, 16]
