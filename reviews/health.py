from django.db import Error
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from .models import Team


@require_safe
@never_cache
def healthz(request: HttpRequest) -> JsonResponse:
    """Whether requests can be served. They need the database, but not the broker or a worker."""
    try:
        Team.objects.exists()
    except Error:
        return JsonResponse({"status": "database unavailable"}, status=503)
    return JsonResponse({"status": "ok"})
