import pytest

from agents import Case, Context, Draft, LastingFault
from agents.critics import parse_critic, run_critic
from agents.critics.code.sandbox import self_test
from tests.support.environment import unavailable

TESTS = """\
from solution import add

def test_small():
    assert add(1, 2) == 3

def test_twos():
    assert add(2, 2) == 4
"""


@pytest.fixture
def sandbox():
    try:
        self_test()
    except LastingFault as fault:
        unavailable(str(fault))


@pytest.fixture
def check(sandbox):
    """Runs the critic on a draft of `add`. Types are off unless a test asks, since mypy is most of the time."""

    def run(text="", *, files=None, report=None, base=None, rate=None, **settings):
        critic = parse_critic({"slug": "verify", "kind": "code", "tests": "{{ tests }}", "types": "off", **settings})
        draft = Draft(number=1, text=text, files=files or {}, report=report or {})
        case = Case(inputs={"tests": TESTS, "base_files": base}, draft=draft)
        return run_critic(critic, case, Context(model=None, false_claim_rate=rate))

    return run
