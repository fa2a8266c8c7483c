import gc

import pytest
from django.db.backends.signals import connection_created

from agents.models import adapting
from tests.support import item_guard
from tests.support.model_server import ModelServer
from tests.support.network import Authority, Proxy, use_name_server
from tests.support.receiver import Receiver

connection_created.connect(item_guard.watch)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """The longest tests go first, so that no process is left to finish them alone."""
    items.sort(key=lambda item: ("system" not in item.path.parts[-2:], "browser" not in item.path.parts[-2:]))


def pytest_collection_finish():
    """As the `redraft` command does: collecting garbage among everything imported is a large part of the run."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(autouse=True)
def _nothing_learnt():
    """A test's model server may get the port of an earlier one."""
    adapting.learnt.cache_clear()


@pytest.fixture
def models():
    with ModelServer() as server:
        yield server


@pytest.fixture
def receiver():
    with Receiver() as server:
        yield server


@pytest.fixture
def world(db, models):
    from tests.support.world import World

    return World(models)


@pytest.fixture(scope="session")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("authority"))


@pytest.fixture
def proxy(authority, monkeypatch):
    use_name_server(monkeypatch)
    with Proxy(authority) as server:
        yield server
