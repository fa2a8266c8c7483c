from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from agents import LastingFault, Outbound, PassingFault
from agents.outbound import Blocked, retry_after
from tests.support.model_server import Disconnect, Hang, Status, Trickle

PRIVATE = [
    *("127.0.0.1", "10.0.0.1", "192.168.1.1", "169.254.0.1", "100.64.0.1", "0.0.0.0", "224.0.0.1"),
    *("::1", "::", "fd00::1", "fe80::1", "fec0::1", "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::"),
]


@pytest.mark.parametrize("address", PRIVATE)
def test_a_private_address_is_not_permitted_in_any_spelling(address):
    assert not Outbound(()).permits("example.com", address)


def test_public_addresses_and_the_allow_list_are_permitted():
    outbound = Outbound(("10.1.0.0/16", "Models.Internal"))
    assert outbound.permits("a", "93.184.216.34")
    assert outbound.permits("a", "10.1.2.3")
    assert outbound.permits("models.internal.", "10.9.9.9")
    assert not outbound.permits("other.models.internal", "10.9.9.9")


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433"])
def test_a_blocked_server_gets_no_request(server, host):
    with pytest.raises(Blocked, match="REDRAFT_OUTBOUND_ALLOW"):
        Outbound(()).request("POST", server.origin.replace("127.0.0.1", host))
    assert server.requests == []


def test_redirects_are_not_followed_and_cookies_are_not_kept(server):
    server.script("*", Status(302, "", {"Location": "/next", "Set-Cookie": "a=b"}))
    assert [Outbound().request("POST", server.origin).status for _ in range(2)] == [302, 302]
    assert server.paths == ["/", "/"]
    assert "cookie" not in server.headers[1]


def test_a_long_answer_is_cut(server):
    server.script("*", Status(200, "x" * 100))
    response = Outbound().request("GET", server.origin, max_bytes=10)
    assert (response.body, response.truncated) == (b"x" * 10, True)


@pytest.mark.parametrize("reply", [Hang(), Trickle(gap=0.02), Disconnect()])
def test_no_complete_answer_in_time_is_a_passing_fault(server, reply):
    server.script("*", reply)
    with pytest.raises(PassingFault):
        Outbound().request("POST", server.origin, timeout=0.2)


def test_a_header_cannot_carry_another(server):
    with pytest.raises(LastingFault):
        Outbound().request("POST", server.origin, headers={"a": "b\r\nc: d"})
    assert server.requests == []


@pytest.mark.parametrize(("value", "seconds"), [("3", 3), ("1e9", 86_400), ("-1", None), ("nan", None), ("soon", None)])
def test_retry_after_is_read_as_seconds(value, seconds):
    assert retry_after({"retry-after": value}) == seconds


def test_retry_after_is_read_as_a_date():
    date = format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True)
    assert retry_after({"retry-after": date}) == pytest.approx(3600, abs=120)
