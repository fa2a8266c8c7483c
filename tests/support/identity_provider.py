"""An OpenID Connect provider on loopback that signs in whoever `claims` describes."""

import base64
import hashlib
import json
import secrets
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import ec

CLIENT_ID, CLIENT_SECRET = "redraft", "the client secret"


class IdentityProvider(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.key = ec.generate_private_key(ec.SECP256R1())
        self.claims, self.token_claims, self.grants = {}, {}, {}
        self.down = False

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *details):
        self.shutdown()
        self.server_close()

    def configure(self, settings):
        settings.REDRAFT_OIDC_ISSUER, settings.REDRAFT_OIDC_NAME = self.url, "Example ID"
        app = {"provider_id": "sso", "name": "Example ID", "client_id": CLIENT_ID, "secret": CLIENT_SECRET}
        app["settings"] = {"server_url": self.url, "oauth_pkce_enabled": True}
        settings.SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APP": app}}

    def signs_in(self, email, **claims):
        self.claims = {"sub": "subject-1", "email": email, "email_verified": True, **claims}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        provider, address = self.server, urlsplit(self.path)
        if provider.down:
            return self.answer({}, 503)
        match address.path:
            case "/.well-known/openid-configuration":
                endpoints = {
                    f"{name}_endpoint": f"{provider.url}/{name}" for name in ("authorization", "token", "userinfo")
                }
                return self.answer({"issuer": provider.url, "jwks_uri": f"{provider.url}/keys", **endpoints})
            case "/authorization":
                asked, code = dict(parse_qsl(address.query)), secrets.token_hex()
                provider.grants[code] = asked
                back = f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}"
                return self.answer({}, 302, Location=back)
            case "/userinfo" if self.headers["Authorization"] == "Bearer access":
                return self.answer(provider.claims)
            case "/keys":
                key = jwt.algorithms.ECAlgorithm.to_jwk(provider.key.public_key(), as_dict=True)
                return self.answer({"keys": [key | {"kid": "1"}]})
        return self.answer({}, 404)

    def do_POST(self):
        provider = self.server
        sent = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        asked = provider.grants.pop(sent["code"], {})
        proof = base64.urlsafe_b64encode(hashlib.sha256(sent["code_verifier"].encode()).digest()).decode().rstrip("=")
        if (sent["client_id"], sent["client_secret"], proof) != (CLIENT_ID, CLIENT_SECRET, asked.get("code_challenge")):
            return self.answer({"error": "invalid_grant"}, 400)
        now = int(time.time())
        claims = {"iss": provider.url, "aud": CLIENT_ID, "iat": now, "exp": now + 300}
        token = jwt.encode(claims | provider.claims | provider.token_claims, provider.key, "ES256", {"kid": "1"})
        return self.answer({"access_token": "access", "token_type": "Bearer", "id_token": token})

    def answer(self, body, status=200, **headers):
        content = json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(content), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass
