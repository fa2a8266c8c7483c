"""The editors of pipelines, critics, providers and secrets, and trying what they hold."""
