"""Folders that other runtimes can use on their own."""
