"""A real server, and a person who reviews on it."""

import asyncio
import inspect
import os
import re
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import httpx2

ROOT = Path(__file__).resolve().parents[2]
REDRAFT = [ROOT / ".venv/bin/python", ROOT / "manage.py"]
PAGE = (ROOT / "docs/client.md").read_text()
# Only keeps a broken run from hanging.
LIMIT = 60


def wait_for(condition, what):
    end = time.monotonic() + LIMIT
    while not (value := condition()):
        assert time.monotonic() < end, f"Gave up waiting for {what}"
        time.sleep(0.02)
    return value


def call(function, *args, **kwargs):
    """Call a function to its end, whether or not it is async."""
    result = function(*args, **kwargs)
    return asyncio.run(result) if inspect.iscoroutine(result) else result


def documented_example(heading):
    return re.search(rf"# {heading}\n.*?```python\n(.*?)```", PAGE, re.DOTALL)[1]


class Server:
    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.port = listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = folder / "server.log"
        settings = ("REDRAFT_", "OPENAI_", "DATABASE_URL", "REDIS_URL", "EMAIL_URL")
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(settings)}
        self.options = {"cwd": folder, "env": {**inherited, "REDRAFT_HOME": str(folder / "home")}}

    def run(self, *arguments, input=None):
        result = subprocess.run([*REDRAFT, *arguments], input=input, capture_output=True, text=True, **self.options)
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    def add_key(self, role):
        self.run("adduser", f"{role}@example.com", "--role", role)
        return self.run("addkey", f"{role}@example.com")

    def start(self):
        with self.log.open("w") as log:
            command = [*REDRAFT, "serve", "--port", str(self.port)]
            self.process = subprocess.Popen(command, stdout=log, stderr=log, **self.options)
        wait_for(lambda: "Redraft is running" in self.log.read_text() or self.process.poll(), "the server")
        assert self.process.poll() is None, self.log.read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()


class Reviewer:
    def __init__(self, url, key):
        headers = {"Authorization": f"Bearer {key}", "Connection": "close"}
        self.http = httpx2.Client(base_url=f"{url}/api/v1", headers=headers, timeout=LIMIT)
        self.earlier = set()

    def items(self, state=""):
        """Those of the present test, oldest first."""
        page = self.http.get("items", params={"state": state, "limit": 200}).raise_for_status().json()
        return [item for item in reversed(page["results"]) if item["id"] not in self.earlier]

    def states(self):
        return [item["state"] for item in self.items()]

    def queue(self, length):
        """Wait until this many items are in review, and return them."""
        wait_for(lambda: len(self.items("in_review")) >= length, f"{length} items in review")
        return self.items("in_review")

    def next(self):
        return self.queue(1)[0]

    def decide(self, action, item=None, **more):
        item = item or self.next()
        decision = {"revision": item["revision"], "action": action, **more}
        response = self.http.post(f"items/{item['id']}/decisions", json=decision)
        assert response.is_success, response.text
        return item

    def cancel(self, item):
        self.http.post(f"items/{item['id']}/cancel").raise_for_status()

    def clear_queue(self):
        for item in self.items():
            with suppress(httpx2.HTTPStatusError):
                self.cancel(item)
            self.earlier.add(item["id"])


class Network(httpx2.MockTransport):
    """Stands between a client and the server. A test may replace `relay` to lose or change an answer."""

    def __init__(self):
        super().__init__(self._handle)
        self.requests = []
        self.relay = self.forward

    def forward(self, request):
        with httpx2.Client() as http:
            response = http.send(request)
        return httpx2.Response(response.status_code, content=response.content)

    def _handle(self, request):
        self.requests.append(request)
        return self.relay(request)
