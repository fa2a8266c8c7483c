"""Let search find stored items by their metadata, and by words with either style of quote."""

import unicodedata
from typing import Any

from django.db import migrations

from reviews.core.values import leaves

BATCH = 500
METADATA_CHARACTERS = 2000
PLAIN_QUOTES = str.maketrans("‘’“”", "''\"\"")


def extend_search(apps: Any, schema_editor: Any) -> None:
    texts = apps.get_model("reviews", "SearchText").objects.using(schema_editor.connection.alias)
    last = 0
    while batch := list(texts.filter(pk__gt=last).order_by("pk").values_list("pk", "text", "item__metadata")[:BATCH]):
        for last, text, metadata in batch:
            words = " ".join(sorted(leaves(metadata), key=len))[:METADATA_CHARACTERS]
            words = unicodedata.normalize("NFC", unicodedata.normalize("NFD", words).casefold())
            extended = (f"{text}\n{words}" if words else text).translate(PLAIN_QUOTES)
            if extended != text:
                texts.filter(pk=last).update(text=extended)


class Migration(migrations.Migration):
    dependencies = [("reviews", "0013_budgets_and_headers")]

    operations = [migrations.RunPython(extend_search, migrations.RunPython.noop)]
