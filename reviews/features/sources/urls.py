from django.urls import path

from . import views

urlpatterns = [
    path("settings/sources/", views.sources, name="sources"),
    path("settings/sources/-/new/", views.source_new, name="source_new"),
    path("settings/sources/-/preview/", views.source_preview, name="source_preview"),
    path("settings/sources/<slug:slug>/", views.source, name="source"),
    path("settings/sources/<slug:slug>/edit/", views.source_edit, name="source_edit"),
    path("settings/sources/<slug:slug>/act/", views.source_act, name="source_act"),
]
