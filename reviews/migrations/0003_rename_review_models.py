from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("reviews", "0002_cache_table")]

    operations = [
        migrations.RemoveConstraint("look", "one_look_per_person"),
        migrations.RenameModel("Look", "ItemVisit"),
        migrations.RenameIndex("itemvisit", old_name="look_skipped", new_name="visit_skipped"),
        migrations.AlterField(
            "itemvisit",
            "item",
            models.ForeignKey("reviews.item", models.CASCADE, related_name="visits", db_index=False),
        ),
        migrations.AddConstraint(
            "itemvisit", models.UniqueConstraint(fields=["item", "user"], name="one_visit_per_person")
        ),
        migrations.RemoveConstraint("scratch", "one_scratch_per_person"),
        # The index on `user` is named after its table, and PostgreSQL keeps that name when the table is renamed.
        # So it is dropped here and made again below.
        migrations.AlterField(
            "scratch",
            "user",
            models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", db_index=False),
        ),
        migrations.RenameModel("Scratch", "UnsentEdit"),
        migrations.RenameField("unsentedit", "notes", "passage_comments"),
        migrations.AlterField(
            "unsentedit", "user", models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
        ),
        migrations.AlterField(
            "unsentedit",
            "item",
            models.ForeignKey("reviews.item", models.CASCADE, related_name="unsent_edits", db_index=False),
        ),
        migrations.AddConstraint(
            "unsentedit", models.UniqueConstraint(fields=["item", "user"], name="one_unsent_edit_per_person")
        ),
    ]
