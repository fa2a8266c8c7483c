import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("reviews", "0005_sent_form"),
    ]

    operations = [
        migrations.CreateModel(
            name="FeedBatch",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("head", models.BigIntegerField()),
                ("mark", models.CharField(blank=True, max_length=12)),
                (
                    "team",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="reviews.team"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("team", "head"), name="one_batch_per_head")],
            },
        ),
        # The cursors that readers hold have no mark.
        migrations.RunSQL(
            "INSERT INTO reviews_feedbatch (team_id, head, mark) SELECT team_id, head, '' FROM reviews_feed",
            migrations.RunSQL.noop,
        ),
    ]
