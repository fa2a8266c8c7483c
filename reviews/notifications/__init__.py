"""Email and chat. `digests` decides when to speak, `news` what to say, `outbox` stores it and `sending` sends it."""
