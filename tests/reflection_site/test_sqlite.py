from contextlib import suppress

import pytest
from django.db import connection, transaction

from reflection_site.sqlite.base import _turn

pytestmark = [
    pytest.mark.django_db(transaction=True),
    pytest.mark.skipif(connection.vendor != "sqlite", reason="Only SQLite's transactions take turns."),
]


def test_a_transaction_holds_the_turn_until_its_commit_and_not_during_its_hooks():
    held = {}
    with transaction.atomic():
        with transaction.atomic():
            transaction.on_commit(lambda: held.update(in_hook=_turn.locked()))
        held["after_savepoint"] = _turn.locked()
    assert held == {"after_savepoint": True, "in_hook": False}


def test_a_rollback_ends_the_turn():
    with suppress(LookupError), transaction.atomic():
        raise LookupError
    assert not _turn.locked()


def test_a_connection_closed_inside_a_transaction_ends_the_turn():
    with transaction.atomic():
        connection.close()
    assert not _turn.locked()
