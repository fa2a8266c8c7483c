"""A team's documents: uploading them, reading them, and seeing what a question finds."""
