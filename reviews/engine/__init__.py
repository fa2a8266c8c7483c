"""What happens to items, with no HTTP in it."""
