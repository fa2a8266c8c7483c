from django.urls import path, re_path

from . import review, review_live, review_panes

ITEM = r"(?P<public_id>[a-z2-7]{24})"

urlpatterns = [
    path("", review.home, name="home"),
    path("review/", review.review, name="review"),
    path("review/act/", review.act_without_item, name="review_act"),
    path("review/pulse/", review_live.queue_pulse, name="review_pulse"),
    re_path(rf"^review/{ITEM}/$", review.review_item, name="review_item"),
    re_path(rf"^items/{ITEM}/$", review.item, name="item"),
    re_path(rf"^items/{ITEM}/act/$", review.act, name="item_act"),
    re_path(rf"^items/{ITEM}/autosave/$", review_live.autosave, name="item_autosave"),
    re_path(rf"^items/{ITEM}/pulse/$", review_live.pulse, name="item_pulse"),
    re_path(rf"^items/{ITEM}/leave/$", review_live.leave, name="item_leave"),
    re_path(rf"^items/{ITEM}/changes/$", review_panes.changes, name="item_changes"),
    re_path(rf"^items/{ITEM}/history/$", review_panes.history, name="item_history"),
    re_path(rf"^items/{ITEM}/prompt/$", review_panes.prompt, name="item_prompt"),
    re_path(rf"^items/{ITEM}/assignees/$", review_panes.assignees, name="item_assignees"),
]
