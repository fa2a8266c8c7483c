import os
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from reviews.management import base


class Command(base.Command):
    help = "Serve an agent MCP tools on stdio, for the Redraft at REDRAFT_URL, with REDRAFT_API_KEY."

    def handle(self, *args: Any, **options: Any) -> None:
        """Unlike other commands, this one opens no database."""
        key = os.environ.get("REDRAFT_API_KEY", "").strip()
        if not settings.REDRAFT_URL:
            raise CommandError("Set REDRAFT_URL to the server's address, such as http://127.0.0.1:8000.")
        if not (key and key.isascii() and key.isprintable()):
            raise CommandError("Set REDRAFT_API_KEY to a key. `redraft addkey EMAIL` on the server prints one.")
        try:
            from reviews.api.mcp_server import build
        except ImportError:
            raise CommandError("This needs the extra `mcp`. Install Redraft as 'redraft[mcp]'.") from None
        build(settings.REDRAFT_URL.removesuffix("/api/v1"), key).run()
