from django.urls import path

from . import asking, views

urlpatterns = [
    path("references/", views.index, name="references"),
    path("references/-/uploads/<slug:public_id>/", views.drop, name="reference_drop"),
    path("references/<slug:slug>/", views.detail, name="reference"),
    path("pipelines/<slug:slug>/search/", asking.ask, name="pipeline_ask"),
]
