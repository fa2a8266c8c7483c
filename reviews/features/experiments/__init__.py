"""Trying a candidate on past items and on live work, and `redraft compare`."""
