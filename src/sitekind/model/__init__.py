"""The model folder, and the one class that runs it."""
