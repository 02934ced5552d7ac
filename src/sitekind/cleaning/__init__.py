"""From noisy labels to a clean label set and a clean table."""
