"""`redraft serve` as one process on SQLite."""

import signal
import sqlite3
from collections import Counter
from contextlib import closing

import httpx2

from tests.support.model_server import Hang, passes
from tests.support.processes import wait_for


def test_after_kill_9_every_item_finishes_and_every_approval_arrives(embedded, config, models, receiver):
    models.script("writer", "Approved before the crash.", Hang()).script("judge", passes())
    receiver.status = 503
    embedded.apply(**config)
    server, api = embedded.serve(), embedded.api()
    api.decide(api.settled(api.submit(ticket="First")), "approve")
    ids = [api.submit(ticket=f"Ticket {number}") for number in range(20)]
    wait_for(lambda: len(models.requests_to("writer")) > 10 and receiver.requests, "calls in flight")
    server.stop()

    models.script("writer", "Written after the crash.")
    receiver.status = 200
    embedded.serve()
    items = [api.settled(id) for id in ids]
    assert {(item["reason"], len(item["revisions"])) for item in items} == {("passed", 1)}
    assert wait_for(lambda: receiver.payloads, "the webhook")[0]["data"]["text"] == "Approved before the crash."
    assert len({request.id for request in receiver.requests}) == 1


def test_ctrl_c_hands_back_the_steps_in_flight(embedded, config, models):
    embedded.environment["REDRAFT_LEASE_SECONDS"] = "3600"
    hang = Hang()
    models.script("writer", hang, "Written after the restart.").script("judge", passes())
    embedded.apply(**config)
    server, api = embedded.serve(), embedded.api()
    id = api.submit(ticket="Where is my lamp?")
    assert hang.reached.wait(90)
    assert server.stop(signal.SIGINT) == 0
    assert "Traceback" not in server.output
    embedded.serve()
    assert api.settled(id)["text"] == "Written after the restart."


def test_the_demo_starts_with_a_one_time_link_and_changes_to_a_real_model(embedded, models):
    server = embedded.serve("--demo")
    link = server.expect(r"one-time link: (\S+)")[1]
    assert httpx2.get(link, trust_env=False).status_code == 200
    api = embedded.api()
    assert httpx2.get(link, trust_env=False).status_code != 200
    states = Counter(item["state"] for item in api.get("/items?limit=200").json()["results"])
    assert {"in_review", "approved", "declined", "failed"} <= states.keys()
    assert api.settled(api.submit(ticket="My own question"))["revisions"][0]["sample"] is True
    server.stop()

    models.script("real", lambda body: passes() if "response_format" in body else "Real words. Best regards")
    embedded.environment.update(OPENAI_BASE_URL=models.url, REDRAFT_MODEL="real")
    assert "one-time link" not in embedded.serve("--demo").output
    item = api.settled(api.submit(ticket="Another question"))
    assert (item["text"], item["revisions"][0]["sample"]) == ("Real words. Best regards", False)


def test_commands_that_start_together_migrate_once(embedded):
    commands = [embedded.start("adduser", f"person{number}@example.com", "--role", "viewer") for number in range(3)]
    assert [command.popen.wait(120) for command in commands] == [0, 0, 0], [command.output for command in commands]


def test_a_mistake_is_reported_in_one_line(embedded):
    embedded.environment["REDRAFT_LEASE_SECONDS"] = "soon"
    results = [embedded.run("dump", check=False)]
    del embedded.environment["REDRAFT_LEASE_SECONDS"]
    results.append(embedded.run("adduser", "lee@example.com", "--role", "boss", check=False))
    embedded.environment["DATABASE_URL"] = f"postgresql://nobody@127.0.0.1:{embedded.port}/none"
    results.append(embedded.run("dump", check=False))
    for result, named in zip(results, ["REDRAFT_LEASE_SECONDS", "--role", "database"], strict=True):
        assert (result.returncode != 0, result.stdout, len(result.stderr.splitlines())) == (True, "", 1)
        assert named in result.stderr


def test_a_new_database_is_the_one_that_the_migrations_make(embedded):
    def schema(home):
        with closing(sqlite3.connect(embedded.folder / home / "redraft.sqlite3")) as database:
            return read(database)

    def read(cursor):
        found = set()
        for (table,) in cursor.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            found |= {(table, *column[1:]) for column in cursor.execute(f'PRAGMA table_info("{table}")').fetchall()}
        indexes = cursor.execute("SELECT sql FROM sqlite_master WHERE type = 'index' AND sql IS NOT NULL").fetchall()
        return found, set(indexes), set(cursor.execute("SELECT app, name FROM django_migrations").fetchall())

    for command in ("dump", "migrate"):
        embedded.environment["REDRAFT_HOME"] = str(embedded.folder / command)
        embedded.run(command)
    assert schema("dump") == schema("migrate")
