from django.urls import URLPattern, path, re_path
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt

from . import errors, reference
from .app import api

_routes, *_names = api.urls
_routes = [
    path("", reference.to_page),
    path("docs", reference.page, name="docs"),
    path("openapi.json", reference.document, name="openapi"),
    *_routes,
    re_path("", errors.not_found),
]
for _route in _routes:
    assert isinstance(_route, URLPattern)
    _route.callback = csrf_exempt(never_cache(errors.with_json_405(_route.callback)))

urlpatterns = [path("", (_routes, *_names))]  # type: ignore[arg-type]
