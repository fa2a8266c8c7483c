import signal
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

import httpx2

from tests.support.model_server import Hang
from tests.support.processes import Installation, wait_for
from tests.support.routing import ROUTES, by_status, line

ROUTE_OF = {200: "normal", 404: "normal", 500: "outage", 403: "attack"}
STATUSES = [200] * 46 + [404, 404, 500, 403]


def test_counts_are_exact_across_kill_9_with_a_pipe_and_the_api_sending_at_once(tmp_path, models):
    in_flight = Hang()
    models.script("fast", by_status, by_status, in_flight, by_status)
    with Installation(tmp_path, REDRAFT_LEASE_SECONDS="2") as redraft:
        router = {"slug": "logs", "provider": "local", "model": "fast", "routes": ROUTES}
        redraft.apply(providers=[{"slug": "local", "base_url": models.url}], routers=[router])
        api, server, sent = redraft.api(), redraft.serve(), Counter()
        command = [*redraft.command, "route", "logs", "-"]
        pipe = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=redraft.environment)

        def post(batch):
            events = [{"text": line(code, f"/{batch % 5}"), "id": f"{batch}-{n}"} for n, code in enumerate(STATUSES)]
            api.post("/routers/logs/events", json={"events": events}).raise_for_status()
            sent.update(ROUTE_OF[code] for code in STATUSES)

        def post_until_cut_off():
            with suppress(httpx2.TransportError):
                for batch in count():
                    post(batch)
            return batch

        def settled():
            state = api.get("/routers/logs").json()
            return sum(state["counts"].values()) >= sent.total() and state

        try:
            with ThreadPoolExecutor() as pool:
                cut_off = pool.submit(post_until_cut_off)
                reached = in_flight.reached.wait(60)
                pipe.stdin.write(f"{line()}\n{line(500, '/piped')}\n".encode())
                pipe.stdin.flush()
                server.stop(signal.SIGKILL)
            assert reached
            sent.update(["normal", "outage"])
            redraft.serve()
            post(cut_off.result())
            state = wait_for(settled, "every event to be routed")
            assert (state["pending"], +Counter(state["counts"])) == (0, sent)
            pipe.send_signal(signal.SIGTERM)
            assert (pipe.wait(60), pipe.stdout.read()[:15]) == (0, b'{"accepted": 2,')
        finally:
            pipe.kill()
            pipe.communicate()
