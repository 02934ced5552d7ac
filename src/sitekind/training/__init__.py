"""Making model folders. Needs the `train` extra; prediction never imports this."""
