from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("reviews", "0018_standing_of_open_items")]

    operations = [migrations.RenameModel("Source", "ProposalSource")]
