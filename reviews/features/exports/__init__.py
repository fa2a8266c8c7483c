"""Files out: items as JSON Lines or CSV, and decisions as training data."""
