from django.urls import path

from reviews.web.versions import versioned

from . import editor, views

urlpatterns = [
    path("routers/", views.routers, name="routers"),
    path("routers/-/new/", editor.router_new, name="router_new"),
    path("routers/-/try/", editor.router_try, name="router_try"),
    path("routers/<slug:slug>/", views.live, name="router_live"),
    path("routers/<slug:slug>/settings/", editor.router, name="router"),
    path("routers/<slug:slug>/send/", views.send, name="router_send"),
    path("routers/<slug:slug>/events/<int:number>/", views.event, name="router_event"),
    *versioned("router"),
]
