import subprocess

from tests.support.model_server import passes
from tests.support.processes import wait_for


def test_data_survives_a_backup_a_move_to_postgresql_and_its_dump(embedded, postgres, config, models, receiver):
    models.script("writer", "Voilà: 灯\tships\\today.").script("judge", passes())
    embedded.apply(**config)
    server, api = embedded.serve(), embedded.api()
    api.decide(api.settled(id := api.submit(ticket="Where is my lamp?")), "reject", comment="Warmer.")
    item = api.settled(id)
    embedded.run("backup", "copy")
    server.stop()

    moved, restored = postgres.new_database(), postgres.new_database()
    embedded.environment.update(REDRAFT_HOME="copy", DATABASE_URL=moved, REDRAFT_OUTBOUND_ALLOW="127.0.0.1")
    embedded.run("movedata")
    assert "in use already" in embedded.run("movedata", check=False).stderr
    dump = embedded.folder / "redraft.dump"
    subprocess.run([postgres.binaries / "pg_dump", "--format=custom", "--file", dump, moved], check=True)
    subprocess.run([postgres.binaries / "pg_restore", "--exit-on-error", "--dbname", restored, dump], check=True)

    embedded.environment["DATABASE_URL"] = restored
    embedded.serve()
    assert api.get(f"/items/{id}").json() == item
    api.decide(item, "approve").raise_for_status()
    assert wait_for(lambda: receiver.payloads, "the webhook")[0]["data"]["text"] == item["text"]
    assert api.settled(api.submit(ticket="A new item gets a new row"))["reason"] == "passed"
