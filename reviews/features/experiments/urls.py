from django.urls import path

from . import views, voting

urlpatterns = [
    path("pipelines/<slug:slug>/experiments/", views.index, name="experiments"),
    path("pipelines/<slug:slug>/history/<int:number>/experiment/", views.of_version, name="experiment_of_version"),
    path("experiments/<slug:public_id>/", views.detail, name="experiment"),
    path("experiments/<slug:public_id>/vote/", voting.vote, name="experiment_vote"),
    path("live-trials/<slug:public_id>/", views.live_trial, name="live_trial"),
]
