"""Files in: read a file as a table, map its columns, check every row, then store the new ones in batches."""
