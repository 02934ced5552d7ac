"""What a site is, from its name alone."""
