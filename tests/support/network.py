"""A company network on loopback: its certificate authority, its proxy and its name server."""

import base64
import select
import socket
import ssl
import threading
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, urlsplit

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

PUBLIC, UNKNOWN, PRIVATE, MIXED = (f"{name}.example.test" for name in ("public", "unknown", "private", "mixed"))
ADDRESSES = {PUBLIC: ["93.184.216.34"], PRIVATE: ["127.0.0.1"], MIXED: ["93.184.216.34", "127.0.0.1"]}


def use_name_server(monkeypatch):
    """Answer from `ADDRESSES`. Sockets look up numeric addresses too, so none can connect beyond loopback."""
    real = socket.getaddrinfo

    def look_up(host, port, *arguments, **options):
        if host in ("localhost", "127.0.0.1"):
            return real("127.0.0.1", port, *arguments, **options)
        if host not in ADDRESSES or "type" not in options:
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (address, port)) for address in ADDRESSES[host]]

    monkeypatch.setattr(socket, "getaddrinfo", look_up)


class Authority:
    """Like many a company's, its certificate lacks the extensions on which Python 3.13 insists."""

    def __init__(self, folder):
        self.key = ec.generate_private_key(ec.SECP256R1())
        self.bundle, self.server_file = str(folder / "authority.pem"), str(folder / "server.pem")
        names = x509.SubjectAlternativeName(map(x509.DNSName, ["localhost", UNKNOWN, *ADDRESSES]))
        key = self.key.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        (folder / "authority.pem").write_bytes(self._issue("Company", x509.BasicConstraints(True, None)))
        (folder / "server.pem").write_bytes(self._issue("Server", names) + key)

    def server_context(self):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.server_file)
        return context

    def _issue(self, subject, extension):
        now = datetime.now(UTC)
        certificate = x509.CertificateBuilder(
            issuer_name=x509.Name.from_rfc4514_string("CN=Company"),
            subject_name=x509.Name.from_rfc4514_string(f"CN={subject}"),
            public_key=self.key.public_key(),
            serial_number=x509.random_serial_number(),
            not_valid_before=now - timedelta(days=1),
            not_valid_after=now + timedelta(days=1),
        ).add_extension(extension, critical=False)
        return certificate.sign(self.key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)


class Proxy(ThreadingHTTPServer):
    """Asks for a password, and takes every host to be 127.0.0.1.

    It opens each tunnel with the authority's certificate, as inspecting proxies do, so servers behind it need no TLS.
    """

    PASSWORD = "p/ss word"

    def __init__(self, authority, scheme="http"):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.context, self.hosts = authority.server_context(), []
        self.url = f"{scheme}://me:{quote(self.PASSWORD, safe='')}@localhost:{self.server_port}"
        if scheme == "https":
            self.socket = self.context.wrap_socket(self.socket, server_side=True)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *details):
        self.shutdown()
        self.server_close()


class _Relay(BaseHTTPRequestHandler):
    rbufsize = 0  # What follows the headers stays in the socket, to be relayed.

    def do_CONNECT(self):
        target = urlsplit(f"//{self.path}")
        if self.admits(target):
            self.send_response(200)
            self.end_headers()
            with suppress(OSError), self.server.context.wrap_socket(self.connection, server_side=True) as opened:
                _relay(opened, target.port)

    def do_POST(self):
        target = urlsplit(self.path)
        if self.admits(target):
            headers = [f"{name}: {value}" for name, value in self.headers.items() if name != "Proxy-Authorization"]
            head = "\r\n".join([f"POST {target.path} HTTP/1.1", *headers, "", ""])
            with suppress(OSError):
                _relay(self.connection, target.port, head.encode())

    def admits(self, target):
        self.server.hosts.append(target.hostname)
        if self.headers["Proxy-Authorization"] == "Basic " + base64.b64encode(f"me:{Proxy.PASSWORD}".encode()).decode():
            return True
        self.send_error(407)
        return False

    def log_message(self, *arguments):
        pass


def _relay(client, port, head=b""):
    with socket.create_connection(("127.0.0.1", port)) as server:
        server.sendall(head)
        while True:
            for source in select.select([client, server], [], [])[0]:
                data = source.recv(65_536)
                if not data:
                    return
                (server if source is client else client).sendall(data)
