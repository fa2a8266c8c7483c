from django.urls import path

from .views import backtests, blind, proposals

urlpatterns = [
    path("insights/backtests/", backtests.index, name="backtests"),
    path("insights/backtests/-/unsaved/", backtests.unsaved, name="backtest_unsaved"),
    path("insights/backtests/-/examples/", backtests.add_examples, name="examples"),
    path("insights/backtests/-/examples/<slug:public_id>/remove/", backtests.remove_examples, name="examples_remove"),
    path("insights/backtests/<slug:public_id>/", backtests.detail, name="backtest"),
    path("insights/backtests/<slug:public_id>/panel/", backtests.panel, name="backtest_panel"),
    path("insights/proposals/", proposals.index, name="proposals"),
    path("insights/proposals/<slug:public_id>/", proposals.detail, name="proposal"),
    path("insights/blind-review/", blind.blind_review, name="blind_review"),
]
