"""Real processes for system tests and benchmarks: Redraft's commands, PostgreSQL and Redis, all on loopback."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import suppress
from pathlib import Path

import httpx2
import psycopg
import redis
import yaml

from tests.support.environment import ROOT, clean_environment, program

PASSWORD = "a long test password"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition, what, timeout=90):
    """Return the condition's first true value. The limit only keeps a broken run from hanging."""
    end = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < end, f"Gave up waiting for {what}"
        time.sleep(0.05)
    return value


class Process:
    def __init__(self, command, log, **options):
        self.log = Path(log)
        with self.log.open("w") as file:
            self.popen = subprocess.Popen(
                command, stdout=file, stderr=file, stdin=subprocess.DEVNULL, process_group=0, **options
            )

    @property
    def output(self):
        return self.log.read_text()

    def wait_until(self, condition, what):
        def alive_and_true():
            assert self.popen.poll() is None, f"It ended before {what}:\n{self.output}"
            return condition()

        return wait_for(alive_and_true, what)

    def expect(self, pattern):
        return self.wait_until(lambda: re.search(pattern, self.output), f"printing {pattern}")

    def stop(self, how=signal.SIGKILL):
        if how == signal.SIGKILL and self.popen.poll() is None:
            os.killpg(self.popen.pid, how)  # With its children, such as gunicorn's workers.
        self.popen.send_signal(how)
        return self.popen.wait(60)


class Redis:
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def start(self):
        command = [program("redis-server", "valkey-server"), "--bind", "127.0.0.1", "--port", str(self.port)]
        self.process = Process([*command, "--save", ""], self.folder / "redis.log", cwd=self.folder)
        self.process.expect("Ready to accept connections")
        return self

    def wipe(self):
        with redis.Redis.from_url(self.url) as client:
            client.flushall()

    def stop(self):
        self.process.stop()

    __enter__ = start

    def __exit__(self, *exception):
        self.stop()


class Postgres:
    def __init__(self):
        self.binaries, self.port = Path(program("initdb")).resolve().parent, free_port()
        self.url = f"postgresql://redraft@127.0.0.1:{self.port}"

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="redraft-postgres-"))
        # PostgreSQL refuses to run as root.
        self.options = {"cwd": self.folder, **({"user": "nobody"} if os.geteuid() == 0 else {})}
        if "user" in self.options:
            shutil.chown(self.folder, "nobody")
        initdb = [self.binaries / "initdb", "-D", "data", "-U", "redraft", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run([*initdb, "--locale", "C.UTF-8"], check=True, capture_output=True, **self.options)
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        command = [self.binaries / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", "", "-F"]
        self.process = Process(command, self.folder / "postgres.log", **self.options)
        self.process.wait_until(self._answers, "accepting connections")

    def stop(self):
        self.process.stop(signal.SIGINT)

    def new_database(self):
        name = f"redraft_{uuid.uuid4().hex}"
        with psycopg.connect(f"{self.url}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{self.url}/{name}"

    def _answers(self):
        with suppress(psycopg.OperationalError), psycopg.connect(f"{self.url}/postgres"):
            return True
        return False


class Installation:
    """One REDRAFT_HOME and the processes that run on it."""

    def __init__(self, folder, *, command=(sys.executable, str(ROOT / "manage.py")), **environment):
        self.folder, self.command, self.processes = folder, list(command), []
        self.environment = {**clean_environment(), "REDRAFT_HOME": str(folder / "home"), **environment}
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for process in self.processes:
            process.stop()

    def run(self, *arguments, input=None, check=True):
        options = {"env": self.environment, "cwd": self.folder, "capture_output": True, "text": True}
        result = subprocess.run([*self.command, *arguments], input=input, **options)
        assert not (check and result.returncode), result.stderr
        return result

    def start(self, *arguments):
        log = self.folder / f"{arguments[0]}-{len(self.processes)}.log"
        self.processes.append(Process([*self.command, *arguments], log, env=self.environment, cwd=self.folder))
        return self.processes[-1]

    def serve(self, *arguments):
        server = self.start("serve", "--port", str(self.port), *arguments)
        server.expect("Redraft is running")
        return server

    def apply(self, **sections):
        return self.run("apply", "-", input=yaml.safe_dump(sections))

    def api(self, role="admin"):
        """Add a person with this role, and return a client with their key."""
        self.run("adduser", f"{role}@example.com", "--role", role, "--password", PASSWORD)
        return Api(self.url, self.run("addkey", f"{role}@example.com").stdout.strip())


class Api(httpx2.Client):
    def __init__(self, url, key):
        self.key = key
        headers = {"authorization": f"Bearer {key}", "connection": "close"}
        super().__init__(base_url=f"{url}/api/v1", headers=headers, timeout=60, trust_env=False)

    def submit(self, pipeline="support", **inputs):
        return self.post("/items", json={"pipeline": pipeline, "inputs": inputs}).raise_for_status().json()["id"]

    def decide(self, item, action, **fields):
        return self.post(
            f"/items/{item['id']}/decisions", json={"revision": item["revision"], "action": action, **fields}
        )

    def settled(self, id, timeout=90):
        """The item, once no model is working on it."""

        def done():
            item = self.get(f"/items/{id}").json()
            return item["state"] not in ("drafting", "checking") and item

        return wait_for(done, f"item {id}", timeout)
