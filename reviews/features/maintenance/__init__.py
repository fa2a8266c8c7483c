"""What an operator does to the stored data as a whole: erasure, retention, key rotation, backup and moving."""
