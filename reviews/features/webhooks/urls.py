from django.urls import include, path

from . import views

_pages = [
    path("", views.endpoint_list, name="webhooks"),
    path("new/", views.endpoint_form, name="webhook_new"),
    path("deliveries/<slug:public_id>/", views.delivery, name="webhook_delivery"),
    path("deliveries/<slug:public_id>/replay/", views.replay, name="webhook_replay"),
    path("<slug:public_id>/", views.endpoint, name="webhook"),
    path("<slug:public_id>/edit/", views.endpoint_form, name="webhook_edit"),
    path("<slug:public_id>/act/", views.act, name="webhook_act"),
]

urlpatterns = [path("settings/webhooks/", include(_pages))]
