"""Keep a port in step with its upstream, and prove it."""

__version__ = "0.1.0"
