"""Addresses that take another system's JSON and make items of it."""
