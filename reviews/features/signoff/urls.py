from django.urls import path

from . import guest, record

urlpatterns = [
    path("guest/<str:token>/", guest.guest, name="guest"),
    path("items/<slug:public_id>/record/", record.record, name="item_record"),
]
