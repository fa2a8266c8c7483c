"""Routers: a fast first line that handles the easy events and escalates the rest.

Whatever changes a router's events, counts or reactions holds the router's row lock, and takes it before any item's.
"""
