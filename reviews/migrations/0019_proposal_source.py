from django.db import migrations, models

import reviews.models.learning


def keys(model: str, *, indexed: bool) -> list[migrations.AlterField]:
    fields = {
        "proposal": models.ForeignKey("reviews.proposal", models.CASCADE, related_name="sources", db_index=indexed),
        "revision": models.ForeignKey(
            "reviews.revision", reviews.models.learning.with_its_proposal, related_name="+", db_index=indexed
        ),
        "comment": models.ForeignKey("reviews.comment", models.CASCADE, null=True, related_name="+", db_index=indexed),
    }
    return [migrations.AlterField(model, name, field) for name, field in fields.items()]


class Migration(migrations.Migration):
    dependencies = [("reviews", "0018_standing_of_open_items")]

    # Renaming a table does not rename its indexes, so they are made again.
    operations = [
        *keys("source", indexed=False),
        migrations.RenameModel("Source", "ProposalSource"),
        *keys("proposalsource", indexed=True),
    ]
