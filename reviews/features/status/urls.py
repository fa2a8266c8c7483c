from django.urls import path

from . import views

urlpatterns = [
    path("settings/status/", views.status, name="status"),
    path("settings/status/items/retry/", views.retry_items, name="status_retry_items"),
    path("settings/status/items/<slug:public_id>/retry/", views.retry_items, name="status_retry_item"),
    path("settings/status/deliveries/retry/", views.retry_deliveries, name="status_retry_deliveries"),
    path("settings/status/deliveries/<slug:public_id>/retry/", views.retry_deliveries, name="status_retry_delivery"),
]
