"""Redoing many items: a whole filter, or all that a new version has outdated."""
