from django.urls import path, re_path

from . import live, panes, views, written_from

ITEM = r"(?P<public_id>[a-z2-7]{24})"

urlpatterns = [
    path("", views.home, name="home"),
    path("review/", views.review, name="review"),
    path("review/act/", views.act_without_item, name="review_act"),
    path("review/pulse/", live.queue_pulse, name="review_pulse"),
    re_path(rf"^review/{ITEM}/$", views.review_item, name="review_item"),
    re_path(rf"^items/{ITEM}/$", views.item, name="item"),
    re_path(rf"^items/{ITEM}/act/$", views.act, name="item_act"),
    re_path(rf"^items/{ITEM}/autosave/$", live.autosave, name="item_autosave"),
    re_path(rf"^items/{ITEM}/pulse/$", live.pulse, name="item_pulse"),
    re_path(rf"^items/{ITEM}/writing/$", live.being_written, name="item_writing"),
    re_path(rf"^items/{ITEM}/leave/$", live.leave, name="item_leave"),
    re_path(rf"^items/{ITEM}/changes/$", panes.changes, name="item_changes"),
    re_path(rf"^items/{ITEM}/history/$", panes.history, name="item_history"),
    re_path(rf"^items/{ITEM}/prompt/$", panes.prompt, name="item_prompt"),
    re_path(rf"^items/{ITEM}/source/$", written_from.whole, name="item_source"),
    re_path(rf"^items/{ITEM}/closest/$", written_from.closest, name="item_closest"),
    re_path(rf"^items/{ITEM}/assignees/$", panes.assignees, name="item_assignees"),
    re_path(rf"^items/{ITEM}/people/$", panes.people, name="item_people"),
]
