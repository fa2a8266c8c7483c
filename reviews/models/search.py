"""What the Items page searches. It has a table of its own, so that a change of state does not rewrite its index."""

import json
import unicodedata
from collections.abc import Iterable
from typing import Any

from django.db import models

from reviews.core.values import leaves

from .items import Item

INPUT_CHARACTERS = 4000
METADATA_CHARACTERS = 2000
DRAFT_CHARACTERS = 20_000
_PLAIN_QUOTES = str.maketrans("‘’“”", "''\"\"")


class TrigramIndex(models.Index):
    """Serves `contains` on PostgreSQL, where the extension pg_trgm can be had. Elsewhere there is no index."""

    def create_sql(self, model: Any, schema_editor: Any, using: str = "", **options: Any) -> Any:
        if schema_editor.connection.vendor != "postgresql":
            return "SELECT 1"
        return f"""DO $$ BEGIN
            CREATE EXTENSION IF NOT EXISTS pg_trgm;
            CREATE INDEX {self.name} ON {model._meta.db_table} USING gin ({self.fields[0]} gin_trgm_ops);
        EXCEPTION WHEN insufficient_privilege OR feature_not_supported OR undefined_file OR undefined_object THEN
            RAISE WARNING 'Without the extension pg_trgm, search has no index.';
        END $$"""

    def remove_sql(self, model: Any, schema_editor: Any, **options: Any) -> Any:
        return f"DROP INDEX IF EXISTS {self.name}"


class SearchText(models.Model):
    item = models.OneToOneField(Item, models.CASCADE, related_name="search")
    text = models.TextField()

    class Meta:
        indexes = [TrigramIndex(fields=["text"], name="search_by_trigram")]


def folded(text: str) -> str:
    """The same for any letter case, Unicode form and style of quotes, which no database can do in every script."""
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).casefold()).translate(_PLAIN_QUOTES)


def searchable(item: Item, draft: str = "") -> str:
    values = (each if isinstance(each, str) else json.dumps(each, ensure_ascii=False) for each in item.inputs.values())
    inputs, metadata = _opening(values, INPUT_CHARACTERS), _opening(leaves(item.metadata), METADATA_CHARACTERS)
    action = item.proposal.get("action", "")
    return folded("\n".join([item.external_id, action, inputs, draft[:DRAFT_CHARACTERS], metadata]))


def _opening(texts: Iterable[str], size: int) -> str:
    # Shortest first, so that a long one crowds out no other, and since PostgreSQL does not keep the order of keys.
    return " ".join(sorted((text[:size] for text in texts), key=lambda text: (len(text), text)))[:size]
