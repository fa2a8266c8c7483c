"""A reviewer's desk: their queue, their claims, what they have typed, and what the screen shows."""
