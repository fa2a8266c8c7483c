"""A broker behind `rediss://` is believed only with a certificate that checks out."""

import subprocess
import sys

import pytest

from tests.support.environment import program
from tests.support.processes import Process, free_port

CONNECT = """
import django
django.setup()
from reflection_site.celery import app
app.connection_for_write().ensure_connection(max_retries=0)
"""


@pytest.fixture
def url(tmp_path, authority):
    port, files = free_port(), authority.server_file
    tls = ["--tls-port", str(port), "--tls-cert-file", files, "--tls-key-file", files, "--tls-auth-clients", "no"]
    command = [program("redis-server", "valkey-server"), "--bind", "127.0.0.1", "--port", "0", "--save", "", *tls]
    server = Process(command, tmp_path / "redis.log", cwd=tmp_path)
    server.expect("Ready to accept connections")
    yield f"rediss://localhost:{port}/0"
    server.stop()


def test_a_private_certificate_is_refused_until_its_authority_is_named(embedded, url, authority):
    def connect(**settings):
        names = {"REDIS_URL": url, "DJANGO_SETTINGS_MODULE": "reflection_site.settings", **settings}
        environment = embedded.environment | {"DATABASE_URL": "postgres://127.0.0.1/unused"} | names
        return subprocess.run([sys.executable, "-c", CONNECT], env=environment, capture_output=True, text=True)

    assert "CERTIFICATE_VERIFY_FAILED" in connect().stderr
    trusting = connect(REDRAFT_CA_BUNDLE=authority.bundle)
    assert trusting.returncode == 0, trusting.stderr
