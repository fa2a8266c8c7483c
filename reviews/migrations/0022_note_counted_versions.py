from typing import Any

from django.db import migrations, models


def note_counted_versions(apps: Any, schema_editor: Any) -> None:
    items = apps.get_model("reviews", "Item").objects.using(schema_editor.connection.alias)
    counted = apps.get_model("reviews", "Counted").objects.using(schema_editor.connection.alias)
    version = items.filter(pk=models.OuterRef("item")).values("version")
    counted.filter(counts__isnull=False).update(version=models.Subquery(version))


class Migration(migrations.Migration):
    dependencies = [("reviews", "0021_experiments_and_redo")]

    operations = [migrations.RunPython(note_counted_versions, migrations.RunPython.noop)]
