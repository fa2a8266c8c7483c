"""PostgreSQL, Redis and workers in processes of their own."""

import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from tests.support.environment import ROOT, clean_environment
from tests.support.model_server import Hang, fails, passes
from tests.support.processes import wait_for


def test_the_whole_loop_runs_through_the_api(production, config, models, receiver):
    models.script("writer", "Wait.", "Your lamp is on its way.", "Your lamp comes on Friday.")
    models.script("judge", fails("Too curt", quote="Wait."), passes())
    production.apply(**config)
    production.start("worker", "--concurrency", "4")
    production.serve("--no-worker")
    api = production.api()

    item = api.settled(api.submit(ticket="Where is my lamp?"))
    assert [revision["critiques"][0]["outcome"] for revision in item["revisions"]] == ["fail", "pass"]
    assert api.decide(item, "reject", comment="Name the day.").status_code == 201
    item = api.settled(item["id"])
    assert "Name the day." in models.prompts("writer")[-1]
    with ThreadPoolExecutor(8) as pool:
        statuses = pool.map(lambda _: api.decide(item, "approve").status_code, range(8))
    assert sorted(statuses) == [201] + [409] * 7
    (payload,) = wait_for(lambda: receiver.payloads, "the webhook")
    assert (payload["data"]["revision"], payload["data"]["text"]) == (3, "Your lamp comes on Friday.")


def test_work_outlives_a_dead_broker_and_a_killed_worker_and_sigterm_drains(production, config, models, redis):
    killed, drained = Hang(), Hang("Written while stopping.")
    models.script("writer", killed, "Written by the second worker.", drained).script("judge", passes())
    production.apply(**config)
    production.serve("--no-worker")
    api = production.api()
    redis.stop()
    first = api.submit(ticket="Sent while Redis is down")

    worker = production.start("worker")
    assert killed.reached.wait(90)
    redis.start()
    worker.stop()
    worker = production.start("worker")
    item = api.settled(first)
    assert [revision["text"] for revision in item["revisions"]] == ["Written by the second worker."]

    second = api.submit(ticket="Sent just before SIGTERM")
    assert drained.reached.wait(90)
    worker.popen.send_signal(signal.SIGTERM)
    worker.expect("Warm shutdown")
    drained.release()
    assert worker.popen.wait(60) == 0
    assert api.get(f"/items/{second}").json()["revisions"][0]["text"] == "Written while stopping."


def test_the_races_and_steps_behave_the_same_on_postgresql(postgres):
    files = ["tests/reviews/engine/workflow/test_deciding.py", "tests/reviews/engine/steps"]
    files += [f"tests/reviews/features/{name}" for name in ("redo", "experiments", "references")]
    environment = {name: value for name, value in clean_environment().items() if not name.startswith("PYTEST_")}
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *files],
        env={**environment, "TEST_DATABASE_URL": postgres.new_database()},
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout


def test_connections_have_jit_off_and_work_at_once_after_a_restart_of_postgresql(postgres, tmp_path):
    script = """
from django.db import connection
connection.ensure_connection()
connection.close()
pooled = [connection.pool.getconn() for _ in range(10)]
for each in pooled:
    connection.pool.putconn(each)
print("full", flush=True)
input()
with connection.cursor() as cursor:
    cursor.execute("SHOW jit")
    print(cursor.fetchone()[0])
"""
    environment = {**clean_environment(), "REDRAFT_HOME": str(tmp_path), "DATABASE_URL": postgres.new_database()}
    command = [sys.executable, "manage.py", "shell", "--no-imports", "-v", "0", "-c", script]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=environment, cwd=ROOT, text=True, **pipes) as shell:
        assert shell.stdout.readline() == "full\n"
        postgres.stop()
        postgres.start()
        assert shell.communicate("\n", timeout=60)[0] == "off\n"
