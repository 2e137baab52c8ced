"""Working out where a hand-made port came from, and how to declare the port."""
