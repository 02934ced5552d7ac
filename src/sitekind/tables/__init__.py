"""Files as people have them, read and written in batches."""
