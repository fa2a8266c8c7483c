"""Finding the passages and the approved items that bear on an item."""
