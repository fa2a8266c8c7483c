from django.http import HttpRequest
from ninja.security import HttpBearer

from reviews.features.people import keys
from reviews.models import Membership

from . import rates


class ApiRequest(HttpRequest):
    auth: Membership


class KeyAuth(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> Membership | None:
        """A request is counted against its key's rate limit once, however often this is called."""
        if not hasattr(request, "auth"):
            key = keys.find_key(token)
            if key is None:
                return None
            rates.limiter.admit(key)
            request.auth = key.member  # type: ignore[attr-defined]
        return request.auth  # type: ignore[attr-defined]
