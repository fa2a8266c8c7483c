"""Email and chat. `digests` decides when to send, `messages` what to say, and `sending` sends it."""
