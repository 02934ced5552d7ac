"""Downloading homepages, politely and safely."""
