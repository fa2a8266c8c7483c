from typing import Any

from django.db import migrations


def count_approvals(apps: Any, schema_editor: Any) -> None:
    """Items in review that need several approvals get the columns which say how far they have come."""
    items = apps.get_model("reviews", "Item").objects.using(schema_editor.connection.alias)
    decisions = apps.get_model("reviews", "Decision").objects.using(schema_editor.connection.alias)
    waiting = items.filter(state="in_review", version__config__approvals__gt=1)
    for pk, shown, pending, needed in list(waiting.values_list("pk", "shown", "pending", "version__config__approvals")):
        approvers: list[int] = []
        settled = decisions.filter(item=pk, result=shown, undo=None).exclude(pk=pending).order_by("pk")
        for action, reviewer in settled.values_list("action", "reviewer"):
            approvers = [*approvers, reviewer] if action == "approve" else []
        barred = "".join(sorted(f",{each}," for each in approvers))
        items.filter(pk=pk).update(missing=max(needed - len(approvers), 1), barred=barred)


class Migration(migrations.Migration):
    dependencies = [("reviews", "0017_stages_notes_guests")]

    operations = [migrations.RunPython(count_approvals, migrations.RunPython.noop)]
