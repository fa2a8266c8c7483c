import pytest
import time_machine
from django.utils import timezone

from tests.support.routing import Logs


@pytest.fixture
def logs(world):
    return Logs(world)


@pytest.fixture
def clock():
    """`clock.shift(seconds)` moves on."""
    with time_machine.travel(timezone.now()) as traveller:
        yield traveller
