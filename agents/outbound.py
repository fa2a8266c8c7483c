"""HTTP calls that reach only permitted addresses and end within a total deadline.

The address is checked when the socket connects, so a name that resolves differently the second time gains nothing.
A proxy resolves names itself, so it is given only hosts that do not look private from here.
"""

import ipaddress
import socket
import ssl
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache
from http.cookiejar import DefaultCookiePolicy
from typing import Any

import httpcore2
import httpx2

from .faults import LastingFault, PassingFault, Stopped
from .transport import PoolTransport, ProxyTransport

Address = ipaddress.IPv4Address | ipaddress.IPv6Address

LOOPBACK = ("127.0.0.0/8", "::1")
_NAT64 = ipaddress.ip_network("64:ff9b::/96")
_LOCAL_SUFFIXES = (".localhost", ".localdomain", ".local", ".internal", ".home.arpa")
_making_client = threading.Lock()
_deadline: ContextVar[float | None] = ContextVar("deadline", default=None)
_stop: ContextVar[threading.Event | None] = ContextVar("stop", default=None)
STOP_CHECK_SECONDS = 0.25


class Blocked(LastingFault):
    """The address is private and not on the allow list."""


class Unsent(PassingFault):
    """No connection was made, so the request cannot have arrived."""


@dataclass(frozen=True)
class Response:
    status: int
    headers: Mapping[str, str]
    body: bytes
    truncated: bool


@dataclass(frozen=True)
class Outbound:
    allow: tuple[str, ...] = LOOPBACK
    """Private host names, addresses and networks that may be reached. Public addresses always may."""
    proxy: str = field(default="", repr=False)
    """The address of an HTTP proxy for the hosts that `allow` does not list. It may hold a user and password."""
    ca_bundle: str = ""
    """A PEM file of certificate authorities to trust beside the system's."""

    def permits(self, host: str, address: str) -> bool:
        return _is_public(address) or self._lists(host, address)

    def resolve(self, host: str, port: int) -> list[str]:
        """The host's permitted addresses. Raises `Blocked` when it has none, and `OSError` when it is unknown."""
        if permitted := [address for address in _addresses(host, port) if self.permits(host, address)]:
            return permitted
        raise Blocked(f"{host} is a private address. To allow it, add it to REDRAFT_OUTBOUND_ALLOW.")

    def uses_proxy(self, host: str) -> bool:
        """Whatever is or may be private takes the direct way, where the check at connect time has the last word."""
        if not self.proxy:
            return False
        try:
            addresses = _addresses(host, 0)
        except (OSError, UnicodeError):
            # On many company networks only the proxy can look up public names.
            name = _plain(host)
            is_local = "." not in name or name.endswith(_LOCAL_SUFFIXES)
            return not is_local and name not in map(_plain, self.allow)
        return all(_is_public(address) and not self._lists(host, address) for address in addresses)

    def tls_context(self) -> ssl.SSLContext:
        """A new one each time, since a client that uses it also sets its protocol on it."""
        context = httpx2.create_ssl_context()
        if self.ca_bundle:
            context.load_verify_locations(self.ca_bundle)
            # From 3.13, Python refuses many a company's authority over the form of its certificate.
            context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        return context

    def _lists(self, host: str, address: str) -> bool:
        return any(_matches(entry, host, _unwrap(address)) for entry in self.allow)

    @property
    def client(self) -> httpx2.Client:
        """A shared client that follows no redirect and ignores proxy variables. Call it inside `deadline()`."""
        with _making_client:  # Loading the certificates is slow, and a worker's threads all start at once.
            return _client(self)

    def request(
        self,
        method: str,
        url: str,
        *,
        content: bytes | None = None,
        headers: Mapping[str, str] | None = None,
        timeout: float = 15,
        max_bytes: int = 1_000_000,
    ) -> Response:
        """Any answer is returned, cut to `max_bytes`. No answer raises a `Fault`."""
        headers = {**(headers or {}), "accept-encoding": "identity"}
        try:
            with (
                deadline(timeout),
                self.client.stream(method, url, content=content, headers=headers, timeout=timeout) as response,
            ):
                body = bytearray()
                for chunk in response.iter_raw():
                    body += chunk
                    if len(body) > max_bytes:
                        break
                return Response(response.status_code, response.headers, bytes(body[:max_bytes]), len(body) > max_bytes)
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
            raise Unsent(f"The connection failed: {str(error) or type(error).__name__}") from None
        except httpx2.TimeoutException:
            raise PassingFault(f"No complete answer came within {timeout:g} seconds.") from None
        except (httpx2.InvalidURL, httpx2.UnsupportedProtocol, httpx2.LocalProtocolError, UnicodeError):
            raise LastingFault("The address or a header is not valid for HTTP.") from None
        except httpx2.HTTPError as error:
            raise PassingFault(f"The connection failed: {str(error) or type(error).__name__}") from None


@contextmanager
def deadline(seconds: float) -> Iterator[None]:
    """Bound all reads and writes together; an ordinary timeout restarts with each byte that trickles in."""
    token = _deadline.set(time.monotonic() + seconds)
    try:
        yield
    finally:
        _deadline.reset(token)


@contextmanager
def stopped_by(event: threading.Event) -> Iterator[None]:
    """Once the event is set, a call raises `Stopped` and closes its connection, even while the server says nothing."""
    token = _stop.set(event)
    try:
        yield
    finally:
        _stop.reset(token)


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The wait in seconds that a Retry-After header asks for, as a number or a date, and at most a day."""
    value = headers.get("retry-after", "")
    try:
        seconds = float(value)
    except ValueError:
        try:
            seconds = (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds()
        except (TypeError, ValueError):
            return None
    return min(seconds, 86_400) if seconds >= 0 else None


def _addresses(host: str, port: int) -> list[str]:
    found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(info[4][0]) for info in found))


def _is_public(address: str) -> bool:
    ip = _unwrap(address)
    return ip.is_global and not (ip.is_multicast or ip.is_reserved or getattr(ip, "is_site_local", False))


def _plain(host: str) -> str:
    return host.lower().rstrip(".")


def _unwrap(address: str) -> Address:
    """The IPv4 address that an IPv6 address stands for, if any."""
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv4Address):
        return ip
    if ip in _NAT64:
        return ipaddress.IPv4Address(int(ip) & 0xFFFFFFFF)
    return ip.ipv4_mapped or ip.sixtofour or ip


def _matches(entry: str, host: str, ip: Address) -> bool:
    try:
        return ip in ipaddress.ip_network(entry, strict=False)
    except ValueError:
        return _plain(entry) == _plain(host)


def _time_left(timeout: float | None, error: type[Exception]) -> float | None:
    if (end := _deadline.get()) is None:
        return timeout
    if (left := end - time.monotonic()) <= 0:
        raise error("The deadline passed.")
    return left if timeout is None else min(timeout, left)


def _raise_if_stopped() -> None:
    if (event := _stop.get()) and event.is_set():
        raise Stopped


class _Stream(httpcore2.NetworkStream):
    def __init__(self, inner: httpcore2.NetworkStream) -> None:
        self.inner = inner

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        if _stop.get() is None or _deadline.get() is None:
            return self.inner.read(max_bytes, _time_left(timeout, httpcore2.ReadTimeout))
        while True:
            _raise_if_stopped()
            wait = _time_left(STOP_CHECK_SECONDS, httpcore2.ReadTimeout)
            with suppress(httpcore2.ReadTimeout):
                return self.inner.read(max_bytes, wait)

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        _raise_if_stopped()
        self.inner.write(buffer, _time_left(timeout, httpcore2.WriteTimeout))

    def close(self) -> None:
        self.inner.close()

    def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> "_Stream":
        timeout = _time_left(timeout, httpcore2.ConnectTimeout)
        return _Stream(self.inner.start_tls(ssl_context, server_hostname, timeout))

    def get_extra_info(self, info: str) -> Any:
        return self.inner.get_extra_info(info)


class _Backend(httpcore2.SyncBackend):
    def __init__(self, resolve: Callable[[str, int], list[str]]) -> None:
        self.resolve = resolve

    def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[Any] | None = None,
    ) -> _Stream:
        try:
            addresses = self.resolve(host, port)
        except (OSError, UnicodeError):
            raise httpcore2.ConnectError(f"the name {host} was not found") from None
        while True:
            left = _time_left(timeout, httpcore2.ConnectTimeout)
            try:
                return _Stream(super().connect_tcp(addresses.pop(0), port, left, local_address, socket_options))
            except httpcore2.ConnectError:
                if not addresses:
                    raise


def _pool(outbound: Outbound, proxy: httpcore2.Proxy | None = None) -> httpcore2.ConnectionPool:
    return httpcore2.ConnectionPool(
        ssl_context=outbound.tls_context(),
        proxy=proxy,
        max_connections=None,
        max_keepalive_connections=20,
        keepalive_expiry=4,
        # The operator named the proxy, so its own address needs no check.
        network_backend=_Backend(_addresses if proxy else outbound.resolve),
    )


def _proxy(outbound: Outbound) -> httpcore2.Proxy:
    proxy = httpx2.Proxy(outbound.proxy)
    context = outbound.tls_context() if proxy.url.scheme == "https" else None
    return httpcore2.Proxy(str(proxy.url), auth=proxy.raw_auth, ssl_context=context)


@cache
def _client(outbound: Outbound) -> httpx2.Client:
    transport: httpx2.BaseTransport = PoolTransport(_pool(outbound))
    if outbound.proxy:
        proxied = PoolTransport(_pool(outbound, _proxy(outbound)))
        transport = ProxyTransport(transport, proxied, outbound.uses_proxy)
    client = httpx2.Client(transport=transport, trust_env=False, follow_redirects=False)
    # One client serves every team, so it must remember nothing between calls.
    client.cookies.jar.set_policy(DefaultCookiePolicy(allowed_domains=[]))
    return client
