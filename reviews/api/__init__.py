"""The HTTP API under /api/v1. Routes parse, authorise, call the workflow and render."""
