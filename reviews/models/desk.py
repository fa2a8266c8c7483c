"""What a reviewer leaves on an item short of a decision."""
