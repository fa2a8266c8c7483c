from django.urls import path

from . import views

urlpatterns = [path("items/export/", views.item_export, name="item_export")]
