"""Classifying pages: HTML, WARC and tables in, the four answers out."""
