"""Domain names as people write them."""
