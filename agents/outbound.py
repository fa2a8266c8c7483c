"""HTTP calls that reach only permitted addresses and end within a total deadline.

The address is checked when the socket connects, so a name that resolves differently the second time gains nothing.
"""

import ipaddress
import socket
import ssl
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache
from http.cookiejar import DefaultCookiePolicy
from typing import Any

import httpcore2
import httpx2

from .faults import LastingFault, PassingFault
from .transport import PoolTransport

Address = ipaddress.IPv4Address | ipaddress.IPv6Address

LOOPBACK = ("127.0.0.0/8", "::1")
_NAT64 = ipaddress.ip_network("64:ff9b::/96")
_making_client = threading.Lock()
_deadline: ContextVar[float | None] = ContextVar("deadline", default=None)


class Blocked(LastingFault):
    """The address is private and not on the allow list."""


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

    def permits(self, host: str, address: str) -> bool:
        ip = _unwrap(ipaddress.ip_address(address))
        if ip.is_global and not (ip.is_multicast or ip.is_reserved or getattr(ip, "is_site_local", False)):
            return True
        return any(_matches(entry, host, ip) for entry in self.allow)

    def resolve(self, host: str, port: int) -> list[str]:
        """The host's permitted addresses. Raises `Blocked` when it has none, and `OSError` when it is unknown."""
        found = dict.fromkeys(str(info[4][0]) for info in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        if permitted := [address for address in found if self.permits(host, address)]:
            return permitted
        raise Blocked(f"{host} is a private address. To allow it, add it to REDRAFT_OUTBOUND_ALLOW.")

    @property
    def client(self) -> httpx2.Client:
        """A shared client that follows no redirect and uses no proxy. Call it inside `deadline()`."""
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
        except httpx2.TimeoutException:
            raise PassingFault(f"No complete answer came within {timeout:g} seconds.") from None
        except (httpx2.InvalidURL, httpx2.UnsupportedProtocol, httpx2.LocalProtocolError, UnicodeError):
            raise LastingFault("The address or a header is not valid for HTTP.") from None
        except httpx2.HTTPError as error:
            raise PassingFault(f"The connection failed: {error or type(error).__name__}") from None


@contextmanager
def deadline(seconds: float) -> Iterator[None]:
    """Bound all reads and writes together; an ordinary timeout restarts with each byte that trickles in."""
    token = _deadline.set(time.monotonic() + seconds)
    try:
        yield
    finally:
        _deadline.reset(token)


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


def _unwrap(ip: Address) -> Address:
    """The IPv4 address that an IPv6 address stands for, if any."""
    if isinstance(ip, ipaddress.IPv4Address):
        return ip
    if ip in _NAT64:
        return ipaddress.IPv4Address(int(ip) & 0xFFFFFFFF)
    return ip.ipv4_mapped or ip.sixtofour or ip


def _matches(entry: str, host: str, ip: Address) -> bool:
    try:
        return ip in ipaddress.ip_network(entry, strict=False)
    except ValueError:
        return entry.lower().rstrip(".") == host.lower().rstrip(".")


def _time_left(timeout: float | None, error: type[Exception]) -> float | None:
    if (end := _deadline.get()) is None:
        return timeout
    if (left := end - time.monotonic()) <= 0:
        raise error("The deadline passed.")
    return left if timeout is None else min(timeout, left)


class _Stream(httpcore2.NetworkStream):
    def __init__(self, inner: httpcore2.NetworkStream) -> None:
        self.inner = inner

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        return self.inner.read(max_bytes, _time_left(timeout, httpcore2.ReadTimeout))

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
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
    def __init__(self, outbound: Outbound) -> None:
        self.outbound = outbound

    def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[Any] | None = None,
    ) -> _Stream:
        try:
            addresses = self.outbound.resolve(host, port)
        except (OSError, UnicodeError):
            raise httpcore2.ConnectError(f"the name {host} was not found") from None
        while True:
            left = _time_left(timeout, httpcore2.ConnectTimeout)
            try:
                return _Stream(super().connect_tcp(addresses.pop(0), port, left, local_address, socket_options))
            except httpcore2.ConnectError:
                if not addresses:
                    raise


def _pool(outbound: Outbound) -> httpcore2.ConnectionPool:
    return httpcore2.ConnectionPool(
        ssl_context=httpx2.create_ssl_context(),
        max_connections=None,
        max_keepalive_connections=20,
        keepalive_expiry=4,
        network_backend=_Backend(outbound),
    )


@cache
def _client(outbound: Outbound) -> httpx2.Client:
    client = httpx2.Client(transport=PoolTransport(_pool(outbound)), trust_env=False, follow_redirects=False)
    # One client serves every team, so it must remember nothing between calls.
    client.cookies.jar.set_policy(DefaultCookiePolicy(allowed_domains=[]))
    return client
