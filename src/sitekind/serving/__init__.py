"""sitekind behind HTTP and behind a proxy. All but `squid` needs the `serve` extra."""
