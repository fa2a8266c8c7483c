"""Accounts, teams, roles, invitations and API keys."""
