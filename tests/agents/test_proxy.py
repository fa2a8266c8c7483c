import pytest

from agents import OpenAIModel, Outbound, PassingFault, ProviderSettings, reflect
from agents.outbound import Blocked
from tests.support.model_server import Status, Trickle
from tests.support.network import MIXED, PRIVATE, PUBLIC, UNKNOWN, Proxy


@pytest.fixture
def outbound(proxy, authority):
    return lambda *allow: Outbound(allow, proxy=proxy.url, ca_bundle=authority.bundle)


def at(server, host, scheme="https"):
    return server.origin.replace("http://127.0.0.1", f"{scheme}://{host}") + "/hook"


@pytest.mark.parametrize("scheme", ["https", "http"])
@pytest.mark.parametrize("host", [PUBLIC, UNKNOWN])
def test_a_public_host_is_called_through_the_proxy_which_keeps_its_password(server, proxy, outbound, host, scheme):
    server.script("*", Status(200, "fine"))
    assert outbound().request("POST", at(server, host, scheme), content=b"{}").body == b"fine"
    assert (proxy.hosts, server.paths) == ([host], ["/hook"])
    assert "proxy-authorization" not in server.headers[0]


def test_the_proxy_itself_may_be_reached_over_tls(server, proxy, authority):
    server.script("*", Status(200, "fine"))
    with Proxy(authority, "https") as secure:
        outbound = Outbound((), proxy=secure.url, ca_bundle=authority.bundle)
        assert outbound.request("POST", at(server, PUBLIC, "http"), content=b"{}").body == b"fine"


@pytest.mark.parametrize("host", [PRIVATE, "localhost", "127.0.0.1"])
def test_a_private_host_is_refused_and_the_proxy_is_not_asked(server, proxy, outbound, host):
    with pytest.raises(Blocked):
        outbound().request("POST", at(server, host))
    assert (proxy.hosts, server.requests) == ([], [])


@pytest.mark.parametrize("host", [MIXED, "intranet", "wiki.internal", "app.localhost", "Printer.Local."])
def test_a_host_that_may_be_private_is_not_left_to_the_proxy(server, proxy, outbound, host):
    with pytest.raises(PassingFault, match="connection failed"):
        outbound().request("POST", at(server, host))
    assert (proxy.hosts, server.requests) == ([], [])


def test_what_the_allow_list_names_is_called_directly(server, proxy, outbound):
    server.script("*", Status(200, "fine"))
    assert outbound(PRIVATE).request("POST", at(server, PRIVATE, "http")).body == b"fine"
    assert proxy.hosts == []
    assert [outbound(host).uses_proxy(host) for host in (PUBLIC, UNKNOWN)] == [False, False]


def test_an_authority_that_nobody_named_is_not_trusted(server, proxy):
    with pytest.raises(PassingFault, match=r"CERTIFICATE_VERIFY_FAILED.*through the proxy"):
        Outbound((), proxy=proxy.url).request("POST", at(server, PUBLIC))
    assert server.requests == []


def test_the_bundle_does_not_excuse_a_certificate_for_another_host(server, outbound):
    with pytest.raises(PassingFault, match="Hostname mismatch"):
        outbound().request("POST", at(server, "other.example.test"))


def test_the_bundle_adds_to_the_authorities_of_the_system(authority):
    system = Outbound().tls_context().get_ca_certs()
    assert len(Outbound(ca_bundle=authority.bundle).tls_context().get_ca_certs()) == len(system) + 1


@pytest.mark.parametrize("scheme", ["https", "http"])
def test_a_wrong_proxy_password_is_named_as_the_cause_and_not_shown(server, proxy, scheme):
    outbound = Outbound((), proxy=proxy.url.replace("me:", "me:s3cret"))
    with pytest.raises(PassingFault, match="the proxy answered 407") as raised:
        outbound.request("POST", at(server, PUBLIC, scheme))
    assert "s3cret" not in f"{raised.value} {outbound!r}"


def test_the_deadline_holds_through_the_proxy(server, outbound):
    server.script("*", Trickle(gap=0.02))
    with pytest.raises(PassingFault, match="No complete answer"):
        outbound().request("POST", at(server, PUBLIC), timeout=0.3)


def test_a_model_is_called_through_the_proxy(server, proxy, outbound):
    server.script("*", "Hello.")
    settings = ProviderSettings(base_url=server.url.replace("http://127.0.0.1", f"https://{PUBLIC}"))
    model = OpenAIModel(settings, "writer", api_key="key", outbound=outbound())
    assert reflect("Greet.", model=model).text == "Hello."
    assert set(proxy.hosts) == {PUBLIC}
