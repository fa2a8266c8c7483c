from django.urls import include, path

from . import setup

urlpatterns = [
    path("accounts/", include("allauth.urls")),
    path("setup/<str:token>/", setup.setup, name="setup"),
]
