import ipaddress
import os
import signal
import socket
import sys
from contextlib import nullcontext, suppress
from typing import Any

from django.conf import settings
from django.core.management import CommandError, CommandParser
from django.urls import reverse
from waitress.server import create_server

from reviews.demo.seed import seed
from reviews.engine.steps.connections import release_connection
from reviews.features.maintenance.rotation import log_unreadable
from reviews.features.people import first_admin
from reviews.management import base

from ... import worker
from ...wsgi import application

MAX_REQUEST_BYTES = 200_000_000


class Command(base.Command):
    help = "Run the web server and a worker."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
        parser.add_argument("--port", type=int, default=8000, help="default: %(default)s; 0 picks a free one")
        parser.add_argument("--demo", action="store_true", help="add sample pipelines and items")
        parser.add_argument("--no-worker", action="store_true", help="serve pages and the API only")

    def run(self, **options: Any) -> None:
        listener = _listen(options["host"], options["port"])
        address = self._admit(options["host"], listener)
        server = create_server(
            application,
            sockets=[listener],
            threads=settings.REDRAFT_WEB_THREADS,
            connection_limit=500,
            asyncore_use_poll=True,
            max_request_body_size=MAX_REQUEST_BYTES,
            clear_untrusted_proxy_headers=False,  # Django believes them only as the settings say.
            ident="Redraft",
        )
        log_unreadable()
        if options["demo"]:
            self.stderr.write(seed())
        self.stdout.write(f"Redraft is running at {address}/ with its data in {settings.REDRAFT_HOME}")
        if token := first_admin.setup_token():
            self.stdout.write(f"Create the admin with this one-time link: {address}{reverse('setup', args=[token])}")
        self.stdout.flush()
        release_connection()

        for stop in (signal.SIGINT, signal.SIGTERM):  # A shell's background job starts with SIGINT ignored.
            signal.signal(stop, signal.default_int_handler)
        with suppress(KeyboardInterrupt), nullcontext() if options["no_worker"] else worker.in_background():
            server.run()
        # A normal exit would wait for every model call in flight, though their steps have been handed back.
        sys.stderr.flush()
        os._exit(0)

    def _admit(self, host: str, listener: socket.socket) -> str:
        """Adjust the settings to where the server listens, and return its address."""
        bound, port = listener.getsockname()[:2]
        ip = ipaddress.ip_address(bound)
        if not ip.is_loopback:
            settings.REDRAFT_TRUST_LOOPBACK = False
        if ip.is_unspecified:
            host = "127.0.0.1" if ip.version == 4 else "::1"
            if not settings.REDRAFT_URL:
                self.stderr.write("Set REDRAFT_URL to the address that people will use; other names are refused.")
        host = f"[{host}]" if ":" in host else host
        settings.ALLOWED_HOSTS.append(host)
        settings.REDRAFT_URL = settings.REDRAFT_URL or f"http://{host}:{port}"
        return settings.REDRAFT_URL


def _listen(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise CommandError("--port must be between 0 and 65535.")
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise CommandError(f"Cannot listen on {host}, port {port}: {cause}. Choose another --host or --port.") from None
