from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from tests.support.world import World


@pytest.fixture
def live(transactional_db, models):
    """A world whose changes are committed, so that other threads see them."""
    return World(models)


@pytest.fixture
def in_thread(transactional_db):
    """Start a function in a thread with a database connection of its own, and return its future."""

    def run(function):
        try:
            return function()
        finally:
            connection.close()

    with ThreadPoolExecutor(16) as pool:
        yield lambda function: pool.submit(run, function)
