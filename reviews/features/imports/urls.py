from django.urls import path

from . import views

urlpatterns = [
    path("items/import/", views.item_import, name="item_import"),
    path("items/import/<slug:public_id>/", views.import_detail, name="import_detail"),
    path("items/import/<slug:public_id>/download/", views.import_download, name="import_download"),
]
