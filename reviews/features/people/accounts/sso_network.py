"""The operator's proxy and CA bundle for django-allauth, which calls the sign-on provider with `requests`."""

from typing import Any
from urllib.parse import urlsplit

from requests import PreparedRequest, Response
from requests.adapters import HTTPAdapter

from agents import Outbound


class NetworkAdapter(HTTPAdapter):
    """It checks no address: the operator named this provider, and it is often a private one."""

    def __init__(self, outbound: Outbound) -> None:
        super().__init__()
        self.outbound = outbound

    def send(self, request: PreparedRequest, *args: Any, **options: Any) -> Response:
        if self.outbound.proxy:
            host = urlsplit(str(request.url)).hostname or ""
            options["proxies"] = {"all": self.outbound.proxy} if self.outbound.uses_proxy(host) else {}
        return super().send(request, *args, **options)

    def build_connection_pool_key_attributes(self, request: PreparedRequest, verify: Any, cert: Any = None) -> Any:
        host, pool = super().build_connection_pool_key_attributes(request, verify, cert)
        if self.outbound.ca_bundle:
            pool["ssl_context"] = self.outbound.tls_context()
        return host, pool

    def proxy_manager_for(self, proxy: str, **options: Any) -> Any:
        if self.outbound.ca_bundle and proxy.startswith("https://"):
            options["proxy_ssl_context"] = self.outbound.tls_context()
        return super().proxy_manager_for(proxy, **options)
