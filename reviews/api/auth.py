from django.http import HttpRequest
from ninja.security import HttpBearer

from .. import people
from ..models import Membership


class ApiRequest(HttpRequest):
    auth: Membership


class KeyAuth(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> Membership | None:
        key = people.find_key(token)
        return key.member if key else None
