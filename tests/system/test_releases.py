"""A database made by each release opens, whole, in this one."""

import gzip
import json
from pathlib import Path

import pytest

from tests.system.releases.make import contents, rows

RELEASES = Path(__file__).parent / "releases"
RENAMED_TABLES = {"reviews_look": "reviews_itemvisit", "reviews_scratch": "reviews_unsentedit"}


def holds(new, old):
    """Whether `new` has all that `old` had. It may have more keys."""
    if isinstance(old, dict):
        return isinstance(new, dict) and all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return isinstance(new, list) and len(new) == len(old) and all(map(holds, new, old))
    return new == old


@pytest.mark.parametrize("version", ["0.1.0"])
def test_a_released_database_opens_whole(embedded, version):
    file = embedded.folder / "home" / "redraft.sqlite3"
    file.parent.mkdir()
    file.write_bytes(gzip.decompress((RELEASES / f"{version}.sqlite3.gz").read_bytes()))
    expected = json.loads(gzip.decompress((RELEASES / f"{version}.json.gz").read_bytes()))
    assert expected["items"]
    expected["rows"] = {RENAMED_TABLES.get(table, table): count for table, count in expected["rows"].items()}
    assert holds({**contents(embedded), "rows": rows(file)}, expected)
