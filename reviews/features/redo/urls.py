from django.urls import path

from . import views

urlpatterns = [
    path("items/redo/", views.plan, name="redo_plan"),
    path("items/redo/<slug:public_id>/", views.detail, name="redo"),
]
