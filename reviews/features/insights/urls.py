from django.urls import path

from . import views

urlpatterns = [
    path("insights/", views.overview, name="insights"),
    path("insights/auto-approval/", views.pipelines, name="auto_approval"),
    path("insights/auto-approval/<slug:slug>/", views.pipeline, name="auto_approval_pipeline"),
    path("insights/auto-approval/<slug:slug>/on/", views.switch, {"on": True}, name="auto_approval_on"),
    path("insights/auto-approval/<slug:slug>/off/", views.switch, {"on": False}, name="auto_approval_off"),
]
