"""Starting the Celery worker, in a process of its own or inside the web server's."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from celery import signals

from reviews.engine.providers.pausing import adopt_environment
from reviews.engine.steps import waking
from reviews.engine.steps.connections import release_connection
from reviews.engine.steps.sweeper import Sweeper
from reviews.tasks import CHORES, runner

from .celery import app


def _options() -> dict[str, Any]:
    return {
        "pool_cls": "threads",
        # Two more threads answer messages for lanes that are full, so those never wait in front of another lane's.
        "concurrency": sum(lane.threads for lane in runner().lanes.values()) + 2,
        "hostname": f"redraft@{runner().name}",
        "without_gossip": True,
        "without_mingle": True,
        "without_heartbeat": True,
    }


@contextmanager
def _sweeping() -> Iterator[None]:
    adopt_environment()
    release_connection()
    waking.has_local_worker = True
    sweeper = Sweeper(runner(), CHORES)
    sweeper.start()
    try:
        yield
    finally:
        runner().abandon()
        sweeper.stop()


@contextmanager
def in_background() -> Iterator[None]:
    """Work while the block runs. Leaving it hands back the steps in flight and does not wait for them."""
    controller = app.WorkController(**_options())
    threading.Thread(target=controller.start, name="celery", daemon=True).start()
    with _sweeping():
        yield


def run() -> None:
    """Work until SIGTERM or Ctrl-C, then finish the steps in flight."""
    signals.setup_logging.connect(lambda **_: None, weak=False)
    signals.worker_shutting_down.connect(lambda **_: runner().stopping.set(), weak=False)
    with _sweeping():
        app.Worker(quiet=True, redirect_stdouts=False, **_options()).start()
        runner().wait_until_idle()
