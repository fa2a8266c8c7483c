"""Compiled queries and prebuilt statements do what the ORM does."""

from datetime import timedelta
from decimal import Decimal
from uuid import uuid4

import pytest
from django.db import DatabaseError, connection, transaction
from django.utils import timezone

from reviews import records
from reviews.models import Item, ModelCall, SearchText, State, compiled, writing
from reviews.models.imports import ImportedRow


def fields(row):
    return row and {field.attname: getattr(row, field.attname) for field in row._meta.concrete_fields}


def test_a_read_gives_the_orms_values_with_joined_and_missing_rows(world):
    drafted, waiting = world.drafted(metadata={"灯": [1, None]}), world.submit()
    Item.objects.update(known_cost=Decimal("0.00000125"))
    for expected in Item.objects.filter(pk__in=[drafted.pk, waiting.pk]):
        found = records.find(world.team.pk, expected.public_id)
        assert (fields(found), fields(found.shown)) == (fields(expected), fields(expected.shown))
        assert fields(records.item(expected.pk).pipeline.current) == fields(expected.pipeline.current)
    assert records.find(world.outsider.team_id, drafted.public_id) is None


def test_each_call_uses_its_own_arguments_and_text_stays_text(world):
    @compiled.rows
    def titled(title, since, *, state):
        return Item.objects.filter(title=title, created_at__gte=since, state=state).values_list("title")

    tricky, earlier = "100%s' OR '%'='%", timezone.now()
    world.submit(tricky), world.submit("plain")
    assert titled(tricky, earlier, state=State.DRAFTING) == [(tricky,)]
    assert titled("plain", earlier, state=State.DRAFTING) == [("plain",)]
    assert titled("plain", earlier + timedelta(days=1), state=State.DRAFTING) == []
    assert titled("plain", earlier, state=State.FAILED) == []
    with pytest.raises(TypeError, match="positional"):
        titled(None, earlier, state=State.DRAFTING)


@pytest.mark.django_db(transaction=True)
def test_a_lock_outside_a_transaction_is_refused_also_once_compiled(world):
    item = world.submit()
    with transaction.atomic():
        records.item(item.pk, locked=True)
    with pytest.raises(transaction.TransactionManagementError):
        records.item(item.pk, locked=True)


@pytest.mark.parametrize("count", [1, 3])
def test_an_insert_stores_what_the_orm_would(world, count):
    values = {
        "team": world.team,
        "messages": [{"content": "50%s"}],
        "cost": Decimal("0.5"),
        "created_at": timezone.now(),
    }
    expected = ModelCall.objects.get(pk=ModelCall.objects.create(**values).pk)
    writing.insert_all([ModelCall(**values) for _ in range(count)])
    assert [fields(row) | {"id": expected.pk} for row in ModelCall.objects.all()] == [fields(expected)] * (count + 1)


def test_a_row_with_a_key_of_its_own_keeps_it(world):
    key = uuid4()
    assert writing.insert(ImportedRow(pk=key, item=world.submit())).pk == key == ImportedRow.objects.get().pk


def test_a_change_stores_only_its_fields_and_the_time_and_notices_a_deleted_row(world):
    item = world.submit()
    before, item.title = item.updated_at, "Not stored"
    writing.change(item, assignee=world.reviewer.user, state=State.FAILED)
    stored = Item.objects.get()
    assert (stored.title, stored.assignee, stored.state) == ("Where is my lamp?", world.reviewer.user, "failed")
    assert stored.updated_at == item.updated_at > before
    stored.delete()
    with pytest.raises(DatabaseError, match="no longer stored"):
        writing.change(item, state=State.DRAFTING)


def test_postgresql_can_answer_a_search_from_its_index(world):
    if connection.vendor != "postgresql":
        pytest.skip("SQLite has no such index")
    with connection.cursor() as cursor:
        cursor.execute("SET LOCAL enable_seqscan = off")
    assert "search_by_trigram" in SearchText.objects.filter(text__contains="chandelier").explain()
