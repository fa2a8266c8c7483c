from django.urls import include, path

from . import health

urlpatterns = [
    path("healthz", health.healthz, name="healthz"),
    path("readyz", health.readyz, name="readyz"),
    path("metrics", health.metrics, name="metrics"),
    path("api/v1/", include("reviews.api.urls")),
    path("", include("reviews.views.urls")),
    path("", include("reviews.listing.urls")),
    path("", include("reviews.accounts.urls")),
    path("", include("reviews.editors.urls")),
    path("", include("reviews.status.urls")),
    path("", include("reviews.intake.urls")),
    path("", include("reviews.webhooks.urls")),
    path("", include("reviews.notifications.urls")),
    path("", include("reviews.routers.urls")),
    path("", include("reviews.learning.urls")),
    path("", include("reviews.insights.urls")),
]
