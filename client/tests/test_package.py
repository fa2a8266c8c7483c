import pickle
import subprocess
import sys
from importlib.metadata import requires
from importlib.util import find_spec

import pytest

from redraft_client import NotApproved, Refused, Review


def test_the_client_needs_only_an_http_library():
    assert [each for each in requires("redraft-client") if "extra ==" not in each] == ["httpx2>=2.18"]
    code = "import sys, redraft_client; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"agents", "django", "langchain", "langchain_core", "langgraph", "pydantic"}.isdisjoint(imported)


def test_these_tests_run_without_the_servers_packages():
    assert [name for name in ("django", "reviews") if find_spec(name)] == []


@pytest.mark.parametrize(
    "error", [Refused("No.", 409, "conflict"), NotApproved("No.", Review("1", "declined", None, None, [], None))]
)
def test_an_error_can_cross_to_another_process(error):
    copy = pickle.loads(pickle.dumps(error))
    assert (str(copy), vars(copy)) == ("No.", vars(error))
