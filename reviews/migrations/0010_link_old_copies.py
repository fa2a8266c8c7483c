"""Link the copies of items' text that 0.1.0 stored to their items, or drop those that nothing reads."""

import json
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from django.db import migrations
from django.db.models import F

ATTACHED = 100

Rows = Callable[[str], Any]
"""Gives a model's rows by its name, in the database that is being migrated."""


def link_copies(apps: Any, schema_editor: Any) -> None:
    def rows(name: str) -> Any:
        return apps.get_model("reviews", name).objects.using(schema_editor.connection.alias)

    # No page shows these. A message that is still to be sent keeps its subject and its link.
    rows("Notification").update(lines=[])
    rows("ModelCall").filter(item=None).update(messages=[], reply="")
    rows("ModelCall").filter(item=None).exclude(error="").update(error="The call failed.")
    started = rows("ImportPart").exclude(upload__stage__in=["checking", "ready"])
    started.exclude(check_id=F("upload__check_id")).delete()

    for stored in rows("StoredAnswer").exclude(body="").iterator():
        answer = json.loads(stored.body)
        ids = [entry["id"] for entry in answer.get("results", [answer]) if "id" in entry]
        stored.items.add(*rows("Item").filter(public_id__in=ids).values_list("pk", flat=True))

    for router in rows("Router").all():
        _link_alerts(rows, router)
        _link_items(rows, router)


def _link_alerts(rows: Rows, router: Any) -> None:
    """An alert's data repeats its reaction's. A reaction that was pruned is made again, until the next pruning."""
    reactions = rows("Reaction").filter(router=router, action="notify")
    by_alert = {_identity(alert): pk for pk, alert in reactions.values_list("pk", "alert").iterator()}
    quoted = {}
    alerts = rows("Event").filter(team=router.team_id, type="router.alert", data__router=router.slug)
    for pk in list(alerts.values_list("pk", flat=True)):
        alert = rows("Event").get(pk=pk)
        identity = _identity(alert.data)
        if identity not in by_alert:
            fields = {"route": alert.data["route"], "alert": alert.data, "created_at": alert.created_at}
            by_alert[identity] = rows("Reaction").create(router=router, action="notify", **fields).pk
        rows("Event").filter(pk=pk).update(reaction=by_alert[identity])
        quoted[by_alert[identity]] = alert.data["events"]
    for reaction_id, numbers in quoted.items():
        _quote(rows, reaction_id, numbers)


def _identity(alert: dict[str, Any]) -> tuple[Any, ...]:
    return (alert["route"], alert["window"], alert["action"], *alert["events"])


def _link_items(rows: Rows, router: Any) -> None:
    with_items = rows("Reaction").filter(router=router).exclude(item=None)
    without_events = []
    for pk, item_id, by_window in list(with_items.values_list("pk", "item", "by_window")):
        events = rows("RoutedEvent").order_by("number").values_list("number", flat=True)
        numbers = list(events.filter(burst=pk)[:ATTACHED] if by_window else events.filter(reaction=pk)[:1])
        numbers += events.filter(correction__reaction=pk)
        _quote(rows, pk, numbers)
        if not numbers:
            without_events.append((pk, item_id))
    if without_events:
        _link_by_text(rows, router, without_events)


def _link_by_text(rows: Rows, router: Any, reactions: list[tuple[int, int]]) -> None:
    """For items whose events are pruned: an alert is of the same events if one of the two texts holds the other."""
    by_line = defaultdict(list)
    for alert in rows("Reaction").filter(router=router, action="notify").values_list("alert", flat=True).iterator():
        for line in set(alert["text"].split("\n")):
            by_line[line].append(alert)
    for reaction_id, item_id in reactions:
        inputs = rows("Item").values_list("inputs", flat=True).get(pk=item_id)
        first_drafts = rows("Revision").filter(item=item_id, number=1).values_list("text", flat=True)
        text = inputs.get("text") or first_drafts.first() or ""
        alike = [alert for line in set(text.split("\n")) for alert in by_line.get(line, ())]
        numbers = [alert["events"][0] for alert in alike if alert["text"] in text or text in alert["text"]]
        _quote(rows, reaction_id, numbers)


def _quote(rows: Rows, reaction_id: int, numbers: list[int]) -> None:
    excerpts = rows("Excerpt")
    excerpts.bulk_create(excerpts.model(reaction_id=reaction_id, number=number) for number in sorted(set(numbers)))


class Migration(migrations.Migration):
    dependencies = [("reviews", "0009_copies_of_item_text")]

    operations = [migrations.RunPython(link_copies, migrations.RunPython.noop)]
