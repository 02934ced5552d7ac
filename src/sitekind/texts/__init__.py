"""Classifiers trained on a user's own table, and how their columns are read."""
