from typing import Any

import django.db.models.deletion
import django.utils.timezone
from django.apps.registry import Apps
from django.db import migrations, models


def move_pauses(apps: Apps, schema_editor: object) -> None:
    providers: Any = apps.get_model("reviews", "Provider").objects
    for provider in providers.exclude(paused_at=None):
        probe_at = provider.probe_at or provider.paused_at
        provider.pauses.create(reason=provider.paused_reason, created_at=provider.paused_at, probe_at=probe_at)


class Migration(migrations.Migration):
    dependencies = [("reviews", "0006_feed_batches")]

    operations = [
        migrations.CreateModel(
            name="Pause",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "provider",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="pauses", to="reviews.provider"
                    ),
                ),
                ("model", models.CharField(blank=True, max_length=200)),
                ("reason", models.TextField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("probed_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("probe_at", models.DateTimeField()),
            ],
            options={
                "ordering": ["id"],
                "constraints": [models.UniqueConstraint(fields=("provider", "model"), name="pause_is_unique")],
            },
        ),
        migrations.RunPython(move_pauses),
        migrations.RemoveField(model_name="provider", name="paused_at"),
        migrations.RemoveField(model_name="provider", name="paused_reason"),
        migrations.RemoveField(model_name="provider", name="probe_at"),
        migrations.AddField(model_name="modelcall", name="fault", field=models.CharField(blank=True, max_length=32)),
        migrations.AddField(
            model_name="step", name="scheduled_at", field=models.DateTimeField(default=django.utils.timezone.now)
        ),
        migrations.RemoveIndex(model_name="step", name="step_next"),
        migrations.RemoveIndex(model_name="step", name="step_held"),
        migrations.AddIndex(
            model_name="step", index=models.Index(fields=["lane", "group", "-priority", "rank", "id"], name="step_next")
        ),
        migrations.AddIndex(
            model_name="step", index=models.Index(fields=["held_by", "-priority", "rank", "id"], name="step_held")
        ),
    ]
