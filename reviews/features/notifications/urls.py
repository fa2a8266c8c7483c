from django.urls import include, path

from . import views

_pages = [
    path("", views.notifications, name="notifications"),
    path("test/", views.email_test, name="email_test"),
    path("channels/new/", views.channel, name="channel_new"),
    path("channels/<slug:public_id>/", views.channel, name="channel"),
    path("channels/<slug:public_id>/test/", views.channel_test, name="channel_test"),
    path("channels/<slug:public_id>/remove/", views.channel_remove, name="channel_remove"),
]

urlpatterns = [path("settings/notifications/", include(_pages))]
