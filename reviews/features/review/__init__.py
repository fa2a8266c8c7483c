"""The review screen: the queue, one item, and what a reviewer types and decides there."""
