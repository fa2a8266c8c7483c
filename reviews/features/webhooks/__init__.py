"""Webhook endpoints, their pages, and sending what the outbox holds."""
