from django.urls import path

from . import setup

urlpatterns = [
    path("setup/<str:token>/", setup.setup, name="setup"),
]
