"""Saving configuration as versions, and the config file."""
