import subprocess
import sys
from datetime import date
from functools import wraps

import httpx2
import pytest

from redraft_client import AsyncRedraft, NotApproved, Redraft, Refused, Unavailable
from support import LIMIT, call, wait_for


@pytest.fixture
def ran():
    return []


@pytest.fixture
def refund(ran):
    def refund(order, amount=49):
        ran.append((order, amount))
        return "Refunded"

    return refund


def hold(redraft, function, pipeline="tools", **options):
    """Decorate the function, after making it async if the client is."""

    @wraps(function)
    async def async_function(*args, **kwargs):
        return function(*args, **kwargs)

    decorate = redraft.requires_approval(pipeline, **options)
    return decorate(async_function if isinstance(redraft, AsyncRedraft) else function)


def test_the_reviewer_sees_the_name_and_every_argument_and_their_edit_runs(redraft, reviewer, start, refund, ran):
    result = start(hold(redraft, refund), "1182")
    item = reviewer.next()
    assert (item["inputs"], item["fields"], ran) == ({"tool": "refund"}, {"order": "1182", "amount": 49}, [])
    reviewer.decide("approve", fields={"amount": 20})
    assert (result(), ran) == ("Refunded", [("1182", 20)])


@pytest.mark.parametrize(("action", "state"), [("decline", "declined"), ("reject", "cancelled")])
def test_a_refused_call_does_not_run_and_leaves_nothing_open(redraft, reviewer, start, refund, ran, action, state):
    result = start(hold(redraft, refund), "1182")
    reviewer.decide(action, comment="Too much.")
    with pytest.raises(NotApproved, match="Too much") as refusal:
        result()
    assert (ran, refusal.value.review.comments, reviewer.states()) == ([], ["Too much."], [state])


def test_a_cancelled_call_does_not_run(redraft, reviewer, start, refund, ran):
    result = start(hold(redraft, refund), "1182")
    reviewer.cancel(reviewer.next())
    with pytest.raises(NotApproved, match="cancelled"):
        result()
    assert ran == []


def test_a_call_that_times_out_does_not_run_and_is_withdrawn(redraft, reviewer, refund, ran):
    with pytest.raises(NotApproved, match="Nobody decided in time"):
        call(hold(redraft, refund, timeout=0), "1182")
    assert (ran, reviewer.states()) == ([], ["cancelled"])


def test_an_approval_that_comes_before_the_withdrawal_counts(connect, network, reviewer, refund, ran):
    def approve_first(request):
        if request.url.path.endswith("/cancel"):
            reviewer.decide("approve")
        return network.forward(request)

    network.relay = approve_first
    call(hold(connect(http_options={"transport": network}), refund, timeout=0), "1182")
    assert (ran, reviewer.states()) == ([("1182", 49)], ["approved"])


def test_an_error_does_not_run_the_function(connect, network, refund, ran):
    network.relay = lambda request: httpx2.Response(500)
    with pytest.raises(Unavailable):
        call(hold(connect(http_options={"transport": network}), refund, timeout=0), "1182")
    with pytest.raises(Refused, match="key"):
        call(hold(connect(api_key="wrong"), refund), "1182")
    assert ran == []


@pytest.mark.parametrize("journaled", [False, True])
def test_the_same_call_again_needs_its_own_approval(connect, reviewer, start, refund, ran, tmp_path, journaled):
    held = hold(connect(journal=tmp_path / "journal" if journaled else None), refund)
    first = start(held, "1182")
    reviewer.decide("approve")
    first()
    second = start(held, "1182")
    reviewer.decide("decline")
    with pytest.raises(NotApproved):
        second()
    assert len(ran) == 1


def test_equal_calls_in_flight_need_an_approval_each(connect, network, reviewer, start, refund, ran, tmp_path):
    held = hold(connect(journal=tmp_path / "journal", http_options={"transport": network}), refund)
    results = [start(held, "1182"), start(held, "1182")]
    wait_for(lambda: sum(request.method == "POST" for request in network.requests) == 2, "both to submit")
    reviewer.decide("approve")
    reviewer.decide("approve", fields={"amount": 20})
    assert [result() for result in results] == ["Refunded", "Refunded"]
    assert sorted(ran) == [("1182", 20), ("1182", 49)]


PROGRAM = """
import sys
from redraft_client import Redraft

@Redraft(sys.argv[1], sys.argv[2], journal=sys.argv[3]).requires_approval("tools")
def refund(order, amount):
    print(amount)

refund("1182", 49)
"""


def test_a_killed_program_resumes_with_the_approval_given_meanwhile(server, reviewer, tmp_path):
    command = [sys.executable, "-c", PROGRAM, server.url, server.key, tmp_path / "journal"]
    with subprocess.Popen(command) as program:
        try:
            reviewer.next()
        finally:
            program.kill()
    reviewer.decide("approve", fields={"amount": 20})
    assert subprocess.check_output(command, text=True, timeout=LIMIT) == "20\n"
    assert reviewer.states() == ["approved"]


def test_changing_an_argument_during_the_review_does_not_change_what_runs(redraft, reviewer, start, refund, ran):
    orders = ["1182"]
    result = start(hold(redraft, refund), orders)
    item = reviewer.next()
    orders.append("1183")
    reviewer.decide("approve", item)
    assert (result(), ran) == ("Refunded", [(["1182"], 49)])


def test_every_kind_of_parameter_is_shown_unless_it_is_excluded(redraft, reviewer, start):
    def send(connection, to, /, *copies, tool=None, **headers):
        return connection, to, copies, tool, headers

    connection = object()
    result = start(hold(redraft, send, exclude=["connection"]), connection, "Ann", "Bo", subject="Hi")
    item = reviewer.decide("approve", fields={"copies": ["Cy", "Di"]})
    assert item["fields"] == {"to": "Ann", "copies": ["Bo"], "tool": None, "headers": {"subject": "Hi"}}
    assert result() == (connection, "Ann", ("Cy", "Di"), None, {"subject": "Hi"})


def test_a_call_without_arguments_runs_unless_its_text_is_edited(redraft, reviewer, start):
    def reboot():
        return "Rebooted"

    result = start(hold(redraft, reboot))
    assert reviewer.decide("approve")["text"] == "reboot()"
    assert result() == "Rebooted"
    result = start(hold(redraft, reboot))
    reviewer.decide("approve", text="reboot(tomorrow)")
    with pytest.raises(NotApproved, match="cannot run"):
        result()


def test_a_declared_field_that_is_no_parameter_must_stay_empty(redraft, reviewer, start, refund, ran):
    result = start(hold(redraft, refund, "declared"), "1182")
    reviewer.decide("approve")
    assert result() == "Refunded"
    result = start(hold(redraft, refund, "declared"), "1183")
    reviewer.decide("approve", fields={"reason": "Only if it is broken"})
    with pytest.raises(NotApproved, match="cannot run"):
        result()
    assert ran == [("1182", 49)]


@pytest.mark.parametrize("value", [date(2027, 1, 4), float("nan")])
def test_an_argument_that_is_not_json_is_refused_before_anyone_is_asked(redraft, reviewer, refund, ran, value):
    with pytest.raises(TypeError, match="“amount”"):
        call(hold(redraft, refund), "1182", value)
    assert (ran, reviewer.items()) == ([], [])


def test_a_function_of_the_other_kind_is_refused(server, refund):
    async def async_refund(order): ...

    with pytest.raises(TypeError, match="is async"):
        Redraft(server.url, server.key).requires_approval("tools")(async_refund)
    with pytest.raises(TypeError, match="is not async"):
        AsyncRedraft(server.url, server.key).requires_approval("tools")(refund)
