import os
import re
import threading
from concurrent.futures import Future
from functools import partial

import pytest

from redraft_client import AsyncRedraft, Redraft
from support import LIMIT, PAGE, Network, Reviewer, Server, call

# Neither SDK may send traces anywhere, whatever the developer's shell says.
os.environ.update(OPENAI_AGENTS_DISABLE_TRACING="true", LANGSMITH_TRACING_V2="false", NO_PROXY="127.0.0.1")

PIPELINES = """
  - {slug: replies, provider: sample, task: "Reply to {{ ticket }}"}
  - slug: declared
    fields: [{name: order}, {name: amount, type: number}, {name: reason, optional: true}]
"""


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("server"))
    documented = re.search(r"<<EOF\n(.*?)\nEOF", PAGE, re.DOTALL)[1]
    server.run("apply", "-", input=documented + PIPELINES)
    server.key = server.add_key("submitter")
    server.reviewer = Reviewer(server.url, server.add_key("admin"))
    server.start()
    yield server
    server.kill()


@pytest.fixture
def reviewer(server):
    yield server.reviewer
    server.reviewer.clear_queue()


@pytest.fixture(params=[Redraft, AsyncRedraft], ids=["sync", "async"])
def client_class(request):
    return request.param


@pytest.fixture
def connect(client_class, server, reviewer):
    return partial(client_class, url=server.url, api_key=server.key)


@pytest.fixture
def redraft(connect):
    return connect()


@pytest.fixture
def network():
    return Network()


@pytest.fixture
def start():
    """Begins a call in the background, and returns a function that waits for its result."""

    def start(function, *args, **kwargs):
        future = Future()

        def run():
            try:
                future.set_result(call(function, *args, **kwargs))
            except Exception as error:
                future.set_exception(error)

        # An executor's threads would keep pytest from ending after a call that hangs.
        threading.Thread(target=run, daemon=True).start()
        return partial(future.result, LIMIT)

    return start
