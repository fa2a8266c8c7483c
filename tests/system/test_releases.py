"""A database made by each release opens, whole, in this one."""

import gzip
import json
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

import httpx2
import psycopg
import pytest

from tests.support.sources import signed, ticket
from tests.system.releases.make import ENCRYPTION_KEY, contents, rows

RELEASES = Path(__file__).parent / "releases"
LAST_MIGRATIONS = {"0.1.0": "0002", "0.2.0": "0023"}
RENAMED_SINCE = {
    "0.1.0": {
        "reviews_source": "reviews_proposalsource",
        "reviews_look": "reviews_itemvisit",
        "reviews_scratch": "reviews_unsentedit",
    }
}


def holds(new, old):
    """Whether `new` has all that `old` had. It may have more keys."""
    if isinstance(old, dict):
        return isinstance(new, dict) and all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return isinstance(new, list) and len(new) == len(old) and all(map(holds, new, old))
    return new == old


def install(site, version):
    site.environment["REDRAFT_ENCRYPTION_KEYS"] = ENCRYPTION_KEY
    file = site.folder / "home" / "redraft.sqlite3"
    file.parent.mkdir()
    file.write_bytes(gzip.decompress((RELEASES / f"{version}.sqlite3.gz").read_bytes()))
    return file


def test_a_feed_cursor_of_the_first_release_goes_on(embedded):
    with closing(sqlite3.connect(install(embedded, "0.1.0"))) as database:
        (head,) = database.execute("SELECT head FROM reviews_feed").fetchone()
    api = embedded.api()
    embedded.serve("--no-worker")
    statuses = [api.get("/events", params={"cursor": cursor}).status_code for cursor in (1, head, head + 1)]
    assert statuses == [200, 200, 422]


def stored_contents(version):
    expected = json.loads(gzip.decompress((RELEASES / f"{version}.json.gz").read_bytes()))
    assert expected["items"]
    return expected


def copy_rows(file, url):
    """Into a PostgreSQL database that has the same release's tables."""
    with closing(sqlite3.connect(file)) as source, psycopg.connect(url) as target:
        for table in rows(file):
            found = source.execute(f"SELECT * FROM {table}")
            columns = ", ".join(f'"{column[0]}"' for column in found.description)
            target.execute(f"DELETE FROM {table}")
            with target.cursor().copy(f"COPY {table} ({columns}) FROM STDIN") as copy:
                for row in found:
                    copy.write_row(row)


def schema(url):
    """Without the names that PostgreSQL makes up, which a renamed table keeps."""
    queries = (
        "SELECT table_name, column_name, data_type, character_maximum_length, is_nullable, column_default, is_identity "
        "FROM information_schema.columns WHERE table_schema = 'public' "
        "AND table_name != 'auth_group_permissions'",  # Unused. Django's model and its migration disagree on its id.
        "SELECT regexp_replace(indexdef, 'INDEX \\S+', 'INDEX') FROM pg_indexes WHERE schemaname = 'public'",
        "SELECT conrelid::regclass::text, pg_get_constraintdef(oid) FROM pg_constraint "
        "WHERE connamespace = 'public'::regnamespace",
    )
    with psycopg.connect(url) as database:
        return Counter(row for query in queries for row in database.execute(query))


@pytest.mark.parametrize("version", LAST_MIGRATIONS)
def test_a_released_database_opens_in_postgresql_and_then_equals_a_new_one(production, postgres, version):
    url, new = production.environment["DATABASE_URL"], postgres.new_database()
    file = install(production, version)
    production.run("migrate", "reviews", LAST_MIGRATIONS[version])
    copy_rows(file, f"{url}?options=-ctimezone%3DUTC")
    file.unlink()
    production.run("migrate")
    expected = stored_contents(version)
    assert holds(contents(production), {name: expected[name] for name in ("items", "config")})
    production.environment["DATABASE_URL"] = new
    production.run("dump")
    migrated, fresh = schema(url), schema(new)
    assert migrated == fresh, [*(migrated - fresh), "against", *(fresh - migrated)]


@pytest.mark.parametrize("version", LAST_MIGRATIONS)
def test_a_released_database_opens_whole(embedded, version):
    file = install(embedded, version)
    expected = stored_contents(version)
    expected["rows"] = {
        RENAMED_SINCE.get(version, {}).get(table, table): count for table, count in expected["rows"].items()
    }
    assert holds({**contents(embedded), "rows": rows(file)}, expected)


def test_erasure_reaches_the_copies_that_the_first_release_stored(embedded):
    """Every item in this database says "Zebediah", and so do notifications, a trial, a stored answer and alerts.

    A router made four of the items: in a window, beside a window, by a correction, and from events since pruned.
    """
    file = embedded.folder / "home" / "redraft.sqlite3"
    file.parent.mkdir()
    file.write_bytes(gzip.decompress((RELEASES / "0.1.0-copies.sqlite3.gz").read_bytes()))
    with closing(sqlite3.connect(file)) as database:
        items = database.execute("SELECT public_id FROM reviews_item").fetchall()
    assert b"Zebediah" in file.read_bytes()
    for (public_id,) in items:
        embedded.run("erase", public_id)

    assert [each.name for each in file.parent.iterdir() if b"zebediah" in each.read_bytes().lower()] == []
    with closing(sqlite3.connect(file)) as database:
        alerts = database.execute("SELECT data FROM reviews_event WHERE type = 'router.alert' ORDER BY id").fetchall()
    assert {json.loads(data)["text"].split()[0] for (data,) in alerts} == {"(erased)", "Unrelated"}


def test_an_item_that_the_first_release_half_approved_keeps_its_approval(embedded):
    item = "zzjk73lbf77s7rzukkwdtgio"
    with closing(sqlite3.connect(install(embedded, "0.1.0"))) as database, database:
        database.execute("UPDATE reviews_pipelineversion SET config = json_set(config, '$.approvals', 2)")
        database.execute("UPDATE reviews_membership SET is_active = 1")
        database.execute("UPDATE reviews_user SET is_active = 1")
        database.execute(
            "INSERT INTO reviews_decision (public_id, created_at, effective_at, item_id, reviewer_id, action, seen_id, "
            "result_id, latest) SELECT 'first', created_at, created_at, id, 3, 'approve', shown_id, shown_id, 1 "
            "FROM reviews_item WHERE public_id = ?",
            [item],
        )
    api = embedded.api()
    embedded.serve("--no-worker")
    with closing(sqlite3.connect(embedded.folder / "home" / "redraft.sqlite3")) as database:
        standing = database.execute("SELECT missing, barred FROM reviews_item WHERE public_id = ?", [item]).fetchone()
    assert standing == (1, ",3,")
    api.post(
        f"/items/{item}/decisions", json={"action": "approve", "revision": api.get(f"/items/{item}").json()["revision"]}
    )
    approvals = api.get(f"/items/{item}/record").json()["approvals"]
    assert [each["email"] for each in approvals] == ["sample-reviewer@example.invalid", "admin@example.com"]


def test_a_source_and_a_thread_of_the_second_release_go_on(embedded):
    install(embedded, "0.2.0")
    api = embedded.api()
    embedded.serve("--no-worker")
    address, token = f"{embedded.url}/api/v1/sources/desk", signed("token", b"")["query_params"]
    httpx2.post(address, params=token, json=ticket("Any news?", id=2), trust_env=False).raise_for_status()
    thread = api.get("/items", params={"thread": "2"}).json()["results"]
    assert [item["state"] for item in thread] == ["drafting", "cancelled", "cancelled"]
