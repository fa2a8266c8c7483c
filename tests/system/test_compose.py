"""The commands and environment of docker-compose.yml, run as local processes behind a TLS proxy's headers."""

import json
import re
import secrets
import signal
import sys
from pathlib import Path

import httpx2
import yaml
from cryptography.fernet import Fernet

from tests.support.environment import ROOT
from tests.support.model_server import passes
from tests.support.processes import PASSWORD, Installation, wait_for

PUBLIC = "https://redraft.example"


def services(variables, replacements):
    """The file's services, with its variables filled in and its containers' addresses made local."""
    text = re.sub(
        r"\$\{(\w+):[?-][^}]*\}", lambda found: variables[found[1]], (ROOT / "docker-compose.yml").read_text()
    )
    for old, new in replacements.items():
        assert old in text
        text = text.replace(old, new)
    return yaml.safe_load(text)["services"]


def test_no_secret_has_a_default():
    assert not re.search(r"\$\{\w*(PASSWORD|KEY)\w*(:-|\})", (ROOT / "docker-compose.yml").read_text())


def test_the_compose_services_deliver_an_approval_and_stop_cleanly(tmp_path, postgres, redis, config, models, receiver):
    models.script("writer", "A confidential draft.").script("judge", passes())
    site = Installation(tmp_path, PYTHONPATH=str(ROOT), REDRAFT_OUTBOUND_ALLOW="127.0.0.1")
    del site.environment["DJANGO_SETTINGS_MODULE"]
    site.environment["HOME"] = str(tmp_path)
    variables = {
        "POSTGRES_PASSWORD": secrets.token_hex(),
        "REDRAFT_SECRET_KEY": secrets.token_hex(),
        "REDRAFT_ENCRYPTION_KEYS": Fernet.generate_key().decode(),
        "REDRAFT_URL": PUBLIC,
    }
    local = {
        "@postgres:5432/redraft": "@" + postgres.new_database().partition("@")[2],
        "redis://redis:6379/0": redis.url,
        "0.0.0.0:8000": f"127.0.0.1:{site.port}",
        "http://127.0.0.1:8000": site.url,
    }
    named = services(variables, local)
    site.environment |= named["web"]["environment"]
    assert named["web"]["environment"] == named["worker"]["environment"] == named["migrate"]["environment"]
    redraft = site.command
    programs = {
        "redraft": redraft,
        "python": [sys.executable],
        "gunicorn": [str(Path(sys.executable).parent / "gunicorn")],
    }

    def start(program, *arguments):
        site.command = programs[program]
        process = site.start(*arguments)
        site.command = redraft
        return process

    def healthy(name):
        return start(*named[name]["healthcheck"]["test"][1:]).popen.wait() == 0

    with site:
        assert start(*named["migrate"]["command"]).popen.wait() == 0
        assert "no issues" in site.run("check", "--deploy", "--fail-level", "WARNING").stdout
        assert not healthy("worker")
        web, worker = start(*named["web"]["command"]), start(*named["worker"]["command"])
        site.apply(**config)
        api = site.api()
        web.wait_until(lambda: healthy("web"), "its health check")
        worker.wait_until(lambda: healthy("worker"), "its health check")
        assert httpx2.get(f"{site.url}/readyz", trust_env=False).status_code == 200

        assert api.get("/items").headers["location"].startswith("https://")
        proxy = {"host": "redraft.example", "x-forwarded-proto": "https", "x-forwarded-for": "203.0.113.7"}
        api.headers.update(proxy)
        token = api.get(f"{site.url}/accounts/login/").cookies["csrftoken"]
        form = {"login": "admin@example.com", "password": PASSWORD, "csrfmiddlewaretoken": token}
        headers = {"origin": PUBLIC, "cookie": f"csrftoken={token}"}
        signed_in = api.post(f"{site.url}/accounts/login/", data=form, headers=headers)
        assert re.search(r"redraft_session=[^,]*,[^,]*Secure", signed_in.headers["set-cookie"])

        api.decide(api.settled(id := api.submit(ticket="A confidential ticket")), "approve")
        wait_for(lambda: receiver.payloads, "the webhook")
        assert (web.stop(signal.SIGTERM), worker.stop(signal.SIGTERM)) == (0, 0)

    logs = web.output + worker.output
    entries = [json.loads(line) for line in logs.splitlines() if line.startswith("{")]
    assert {"item.ready", "item.approved"} <= {entry["message"] for entry in entries if entry.get("item") == id}
    assert not any(text in logs for text in ["confidential", api.key, PASSWORD, variables["POSTGRES_PASSWORD"]])
