"""httpx2 transports over any httpcore2 pool. httpx2's own builds its pool itself, and takes no network backend."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import httpcore2
import httpx2

_ERRORS: dict[type[Exception], type[httpx2.TransportError]] = {
    httpcore2.ConnectTimeout: httpx2.ConnectTimeout,
    httpcore2.ConnectError: httpx2.ConnectError,
    httpcore2.TimeoutException: httpx2.TimeoutException,
    httpcore2.NetworkError: httpx2.NetworkError,
    httpcore2.ProxyError: httpx2.ProxyError,
    httpcore2.UnsupportedProtocol: httpx2.UnsupportedProtocol,
    httpcore2.LocalProtocolError: httpx2.LocalProtocolError,
    httpcore2.ProtocolError: httpx2.ProtocolError,
}
"""The first that matches is used, so a class stands before its base."""


class PoolTransport(httpx2.BaseTransport):
    def __init__(self, pool: httpcore2.ConnectionPool) -> None:
        self.pool = pool

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        url = request.url
        core_request = httpcore2.Request(
            request.method,
            httpcore2.URL(scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=url.raw_path),
            headers=request.headers.raw,
            content=request.stream,
            extensions=request.extensions,
        )
        with _httpx_errors():
            response = self.pool.handle_request(core_request)
        return httpx2.Response(
            response.status, headers=response.headers, stream=_Body(response), extensions=response.extensions
        )

    def close(self) -> None:
        self.pool.close()


class ProxyTransport(httpx2.BaseTransport):
    """Chooses the way for each request, and says so when a failure may be the proxy's."""

    def __init__(
        self, direct: httpx2.BaseTransport, proxied: httpx2.BaseTransport, uses_proxy: Callable[[str], bool]
    ) -> None:
        self.direct, self.proxied, self.uses_proxy = direct, proxied, uses_proxy

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        if not self.uses_proxy(request.url.raw_host.decode()):
            return self.direct.handle_request(request)
        try:
            response = self.proxied.handle_request(request)
        except httpx2.ProxyError as error:
            raise httpx2.ProxyError(f"the proxy answered {error}") from error
        except httpx2.NetworkError as error:
            raise type(error)(f"{error} (through the proxy)") from error
        if response.status_code == 407:
            # Without TLS there is no tunnel to refuse, and this would pass for the receiver's own answer.
            response.close()
            raise httpx2.ProxyError("the proxy answered 407 Proxy Authentication Required")
        return response

    def close(self) -> None:
        self.direct.close()
        self.proxied.close()


class _Body(httpx2.SyncByteStream):
    def __init__(self, response: httpcore2.Response) -> None:
        self.response = response

    def __iter__(self) -> Iterator[bytes]:
        with _httpx_errors():
            yield from self.response.iter_stream()

    def close(self) -> None:
        self.response.close()


@contextmanager
def _httpx_errors() -> Iterator[None]:
    try:
        yield
    except tuple(_ERRORS) as error:
        kind = next(kind for core_kind, kind in _ERRORS.items() if isinstance(error, core_kind))
        raise kind(str(error)) from error
