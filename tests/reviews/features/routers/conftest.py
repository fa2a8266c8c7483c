import pytest
import time_machine
from django.utils import timezone

from tests.support.routing import Logs


@pytest.fixture
def logs(world):
    return Logs(world)


@pytest.fixture
def clock():
    """It stands still until `clock.shift(seconds)`."""
    with time_machine.travel(timezone.now(), tick=False) as traveller:
        yield traveller
