import pytest

from tests.support.model_server import ModelServer
from tests.support.receiver import Receiver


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
