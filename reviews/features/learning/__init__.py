"""Decisions as labels: backtests, blind review, and the changes that they suggest."""
