from django.urls import path

from . import new_item, views

urlpatterns = [
    path("items/", views.items, name="items"),
    path("items/counts/", views.item_counts, name="item_counts"),
    path("items/bulk/", views.item_bulk, name="item_bulk"),
    path("items/bulk/undo/", views.item_bulk_undo, name="item_bulk_undo"),
    path("items/new/", new_item.item_new, name="item_new"),
]
