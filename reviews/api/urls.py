from django.urls import path, re_path
from django.views.decorators.csrf import csrf_exempt
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, HttpError, ValidationError

from . import errors, items
from .auth import KeyAuth

api = NinjaAPI(title="Redraft", version="1", auth=KeyAuth(), urls_namespace="api", docs_url=None)
api.add_router("", items.router)
for kind in (Exception, AuthenticationError, HttpError, ValidationError):
    api.add_exception_handler(kind, errors.handle)

urlpatterns = [path("", api.urls), re_path("", csrf_exempt(errors.not_found))]
