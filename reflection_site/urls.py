from django.urls import include, path

urlpatterns = [
    path("", include("reviews.urls")),
]

handler400 = "reviews.api.errors.bad_request"
