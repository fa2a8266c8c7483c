from django.urls import include, path

from reviews.features.status import health

urlpatterns = [
    path("healthz", health.healthz, name="healthz"),
    path("readyz", health.readyz, name="readyz"),
    path("metrics", health.metrics, name="metrics"),
    path("api/v1/", include("reviews.api.urls")),
    path("", include("reviews.features.redo.urls")),
    path("", include("reviews.features.review.urls")),
    path("", include("reviews.features.references.urls")),
    path("", include("reviews.features.experiments.urls")),
    path("", include("reviews.features.signoff.urls")),
    path("", include("reviews.features.items.urls")),
    path("", include("reviews.features.people.accounts.urls")),
    path("", include("reviews.features.editors.urls")),
    path("", include("reviews.features.status.urls")),
    path("", include("reviews.features.imports.urls")),
    path("", include("reviews.features.exports.urls")),
    path("", include("reviews.features.sources.urls")),
    path("", include("reviews.features.webhooks.urls")),
    path("", include("reviews.features.notifications.urls")),
    path("", include("reviews.features.routers.urls")),
    path("", include("reviews.features.learning.urls")),
    path("", include("reviews.features.insights.urls")),
]
